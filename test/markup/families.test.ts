// Plays test/cases/families/. A fixture is a format's name, the `content` that the model writes, and what to `expect`.
// One marked `isNative` is also exactly what the format's writer must print for those calls.
import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { FORMATS, formatNamed } from "../../src/families/index.ts";
import { syntaxesOf } from "../../src/markup/syntax/compile.ts";
import { writeCalls } from "../../src/markup/write-calls.ts";
import { loadCases } from "../support/cases.ts";
import { delta, readerFor, readReply, readSplit } from "./read-reply.ts";

const FIXTURES = readdirSync(new URL("../cases/families", import.meta.url)).flatMap((file) =>
  loadCases(`families/${file.replace(".jsonl", "")}`),
);
const NATIVE = FIXTURES.filter(({ isNative }) => isNative);
const WHOLE_TURN = { firstIndex: 0, isFinished: true };
const whole = (text) => [text];
const byUnit = (text) => text.split("");

test.each(FIXTURES)("$format: $id", ({ id: _, format, isNative: __, expect: expected, ...reply }) => {
  expect(readReply(format, reply)).toMatchObject({ reasoning: "", content: "", calls: [], ...expected });
});

test("every way of writing calls has a native fixture", () => {
  const covered = NATIVE.map(({ format }) => JSON.stringify(formatNamed(format).calls[0]));
  const missing = FORMATS.filter(({ calls: [usual] }) => usual && !covered.includes(JSON.stringify(usual)));
  expect(missing.map(({ name }) => name)).toEqual([]);
});

describe.each(NATIVE)("$format's own calls", ({ format, content, expect: { calls } }) => {
  const described = formatNamed(format);
  const { messages } = described;
  const syntaxes = syntaxesOf(described);
  const written = calls.map((call) => {
    const [name, json] = call.split(/ (.*)/);
    return { name, arguments: json, isOpen: false };
  });

  test("are what its writer prints", () => {
    expect(writeCalls(described, written, WHOLE_TURN)).toBe(content);
  });

  test("can be begun at any prefix of their JSON, and previewed as that JSON", () => {
    // MiniCPM5 opens a CDATA section if any of a value needs one, so here the first character shows that.
    const json = '{"path":"<x> \\"b\\"\\n\\u00e9 😀 \\\\","mode":{"k":["v",{"w":"}"}],"e":"z"},"note":null,"text":""}';
    const call = { name: "write", arguments: json, isOpen: false };
    const full = writeCalls(described, [written[1], call], WHOLE_TURN);
    const begun = [
      // A header cannot be written without its name, so such a call begins with its markup.
      ...(messages?.callHeader ? [] : [{ arguments: "", isOpen: true }]),
      ...[...json.split(""), ""].map((_, length) => ({ ...call, arguments: json.slice(0, length), isOpen: true })),
    ];
    for (const open of begun) {
      const start = writeCalls(described, [written[1], open], { ...WHOLE_TURN, isFinished: false });
      expect(full.slice(0, start.length)).toBe(start);
      const split = (text) => (text ? [start, text.slice(start.length)] : []);
      const { reply, previews } = readSplit(format, { content: full, provenance: "raw" }, split);
      expect(reply).toMatchObject({ content: "", repairs: [] });
      expect(JSON.parse(reply.calls[1].slice("write ".length))).toEqual(JSON.parse(json));
      expect(JSON.parse(previews[1])).toEqual(JSON.parse(json));
    }
  });

  test("pass a string on as it is written, and a call as soon as the next begins", () => {
    const open = { name: "write", arguments: '{"text":"So far so good', isOpen: true };
    const start = writeCalls(described, [written[0], open], { ...WHOLE_TURN, isFinished: false });
    const pieces = readerFor(format).read(byUnit(start).map((part) => delta({ content: part })));
    const second = pieces.slice(pieces.findIndex(({ type }) => type === "close"));
    expect(pieces.filter(({ type }) => type === "call")).toHaveLength(1);
    expect(second).toContainEqual({ type: "open", kind: "call", name: "write" });
    expect(second.map((piece) => (piece.type === "arguments" ? piece.text : "")).join("")).toBe(open.arguments);
  });

  test("never give part of a call, wherever the text ends", () => {
    for (let length = 0; length < content.length; length++) {
      const cut = readSplit(format, { content: content.slice(0, length), finish: "length" }, whole).reply;
      expect(cut.calls).toEqual(calls.slice(0, cut.calls.length));
      const stopped = readSplit(format, { content: content.slice(0, length) }, whole).reply;
      for (const call of stopped.calls) if (!call.endsWith("unreadable")) expect(calls).toContain(call);
    }
  });

  test("stay text when they are quoted", () => {
    for (const quoted of [`Like so:\n~~~\n${content}\n~~~`, `Open with \`${content.split("\n")[0]}\`.`]) {
      expect(readSplit(format, { content: quoted }, byUnit).reply).toMatchObject({ content: quoted, calls: [] });
    }
  });

  // A call that is a message of its own has a header, which only its family reads, and only between messages.
  if (syntaxes[0].openers.length && !messages) {
    test("count at the end of the reasoning, and are a draft anywhere else in it", () => {
      const last = readSplit(format, { reasoning: `Go.\n${content}\n` }, byUnit).reply;
      expect(last).toMatchObject({ reasoning: "Go.\n", calls });
      const reasoning = `Go.\n${content}\nNo, wait.`;
      expect(readSplit(format, { reasoning }, byUnit).reply).toMatchObject({ reasoning, calls: [] });
    });

    test("are read from a model of no known family", () => {
      const { reply } = readSplit("generic", { content: `On it.\n${content}` }, byUnit);
      expect(reply).toMatchObject({ content: "On it.\n", calls });
    });
  }
});
