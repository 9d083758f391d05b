// Replays what real servers sent, byte for byte, through the Worker.
import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { chat } from "./support/chat.ts";
import { startProxy } from "./support/edge.ts";
import { expectCase } from "./support/expect-case.ts";
import { startRawServer } from "./support/raw-server.ts";

const RECORDINGS = new URL("recordings/", import.meta.url);

describe.each(readdirSync(RECORDINGS))("%s", (server) => {
  const read = (file) => readFileSync(new URL(`${server}/${file}`, RECORDINGS));
  const recordings = JSON.parse(read("index.json"));

  // A Worker remembers its origin's models, so each list of them needs its own.
  describe.each([...new Set(recordings.map(({ models }) => models))])("%s", (list) => {
    let origin;
    let proxy;
    beforeAll(async () => {
      origin = await startRawServer({ listsModels: false });
      // A recording is one generation, so nothing can be asked again.
      proxy = await startProxy({ ORIGINS: origin.url, MAX_FOLLOW_UPS: "0" });
    });
    afterAll(() => Promise.all([proxy.close(), origin.close()]));

    test.each(recordings.filter(({ models }) => models === list))("$version: $id", async (recording) => {
      const files = { "/v1/models": list, "/tokenize": recording.tokenize, [recording.route]: recording.file };
      origin.handle = ({ url }, response) => {
        if (!files[url]) return response.writeHead(404).end();
        const type = files[url].endsWith(".sse") ? "text/event-stream" : "application/json";
        response
          .writeHead(url === recording.route ? recording.status : 200, { "content-type": type })
          .end(read(files[url]));
      };
      const turn = await chat(proxy, { ...recording.request, stream: false });
      const { error } = recording.expect;
      if (!error) return expectCase(turn, recording.expect);
      expect(error.status).toContain(turn.status);
      expect(JSON.stringify(turn.error)).toMatch(new RegExp(error.matches ?? "origin"));
    });
  });
});
