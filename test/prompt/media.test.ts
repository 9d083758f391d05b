import { describe, expect, test } from "vitest";
import { WEATHER } from "../support/harmony.ts";
import { messagesTurnOf, playTurn } from "../support/in-process.ts";
import { assistant, jobOrigin, step, user } from "../support/job.ts";

const image = (name) => ({ type: "image_url", image_url: { url: `data:image/png;base64,${name}` } });
const VIDEO = { type: "video_url", video_url: { url: "data:video/mp4;base64,AA" } };
const PDF = { type: "file", file: { filename: "a.pdf", file_data: "data:application/pdf;base64,JVBERi0xLjQK" } };
const noteOn = (kind) => ({ type: "text", text: expect.stringMatching(new RegExp(`${kind} left out`)) });

const partsIn = ({ messages = [] }) => messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
const countOf = (type, body) => partsIn(body).filter((part) => part.type === type).length;

/** The request that is served, on an origin that refuses as `refuses` says. */
async function served(messages, refuses, read) {
  const setup = { origin: { ...jobOrigin(), refuses }, read };
  const { asks, ...turn } = await playTurn({ model: "m", messages }, [{ content: "Yes." }], setup);
  expect(turn).toMatchObject({ content: "Yes.", finish: "stop" });
  return asks.at(-1).body;
}

describe("a PDF", () => {
  const refusing = (words) => (body) => countOf("file", body) > 0 && words;

  test.each(["Unknown part type: file", "unsupported content[].type", "invalid message format"])(
    "becomes a note where the server says %j, and the other media stay",
    async (words) => {
      const body = await served([user([PDF, image("AA"), VIDEO])], refusing(words));
      expect(partsIn(body)).toEqual([noteOn("file"), image("AA"), VIDEO]);
    },
  );

  test("that Claude Code has read becomes a note too", async () => {
    const pdf = { type: "document", source: { type: "base64", media_type: "application/pdf", data: "JVBERi0xLjQK" } };
    const messages = [user([pdf]), assistant("Read."), user("Go on.")];
    const body = await served(messages, refusing("Unknown part type: file"), messagesTurnOf);
    expect(body.messages[0].content).toMatch(/left out/);
  });

  test("reaches a server that takes files", async () => {
    expect(partsIn(await served([user([PDF])]))).toEqual([PDF]);
  });

  test("and a video both become notes where the server takes neither", async () => {
    const refuses = (body) => countOf("file", body) + countOf("video_url", body) > 0 && "unsupported content[].type";
    const body = await served([user([PDF, image("AA"), VIDEO])], refuses);
    expect(partsIn(body)).toEqual([noteOn("file"), image("AA"), noteOn("video")]);
  });
});

describe.each([
  ["vLLM", () => "At most 2 image(s) may be provided in one prompt. (parameter=image)"],
  ["SGLang", (count) => `Image count ${count} exceeds limit 2 per request.`],
])("where %s takes two images", (_, words) => {
  const refuses = (body) => countOf("image_url", body) > 2 && words(countOf("image_url", body));

  test("the newest are kept, and a note stands for each of the others", async () => {
    const messages = [user([image("AA"), VIDEO]), ...step("Oslo", [image("BB"), image("CC")]), user([image("DD")])];
    const parts = partsIn(await served(messages, refuses));
    expect(parts).toEqual([noteOn("image"), VIDEO, noteOn("image"), image("CC"), image("DD")]);
  });

  test("two are both kept", async () => {
    expect(partsIn(await served([user([image("AA"), image("BB")])], refuses))).toEqual([image("AA"), image("BB")]);
  });
});

test("a limit that is named again though the request is within it reaches the client", async () => {
  const origin = {
    ...jobOrigin(),
    refuses: ({ tools }) => tools && "At most 2 image(s) may be provided in one prompt.",
  };
  const turn = await playTurn({ model: "m", tools: [WEATHER], messages: [user([image("AA")])] }, [], { origin });
  expect(turn.error).toContain("At most 2");
  expect(turn.asks.length).toBeLessThanOrEqual(2);
});
