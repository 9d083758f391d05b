// Replays what real servers sent, byte for byte, through the Worker.
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { chat } from "./support/chat.ts";
import { forThisTest, startProxy } from "./support/edge.ts";
import { expectCase } from "./support/expect-case.ts";
import { startRawServer } from "./support/raw-server.ts";

const RECORDINGS = new URL("recordings/", import.meta.url);

describe.each(readdirSync(RECORDINGS))("%s", (server) => {
  const read = (file) => readFileSync(new URL(`${server}/${file}`, RECORDINGS));

  test.each(JSON.parse(read("index.json")))("$version: $id", async (recording) => {
    const origin = await forThisTest(startRawServer({ listsModels: false }));
    const files = {
      "/v1/models": recording.models,
      "/tokenize": recording.tokenize,
      [recording.route]: recording.file,
    };
    origin.handle = ({ url }, response) => {
      if (!files[url]) return response.writeHead(404).end();
      const type = files[url].endsWith(".sse") ? "text/event-stream" : "application/json";
      response
        .writeHead(url === recording.route ? recording.status : 200, { "content-type": type })
        .end(read(files[url]));
    };
    // A recording is one generation, so nothing can be asked again.
    const proxy = await forThisTest(startProxy({ ORIGINS: origin.url, MAX_FOLLOW_UPS: "0" }));
    const turn = await chat(proxy, { ...recording.request, stream: false });
    const { error } = recording.expect;
    if (!error) return expectCase(turn, recording.expect);
    expect(error.status).toContain(turn.status);
    expect(JSON.stringify(turn.error)).toMatch(new RegExp(error.matches ?? "origin"));
  });
});
