import { describe, expect, test } from "vitest";
import { amendment, FORMATS, formatFrom, formatNamed, GENERIC } from "../../../src/families/index.ts";
import { learnFormat } from "../../../src/markup/learn/index.ts";
import { SAMPLE_TURNS, WORDS } from "../../../src/markup/learn/sample-turns.ts";
import { turnMarkersOf } from "../../../src/markup/spellings.ts";
import { writeCalls } from "../../../src/markup/write-calls.ts";
import { readSplit } from "../read-reply.ts";

const WHOLE_TURN = { firstIndex: 0, isFinished: true };
/** The fields of a description whose text is not the model's. */
const OWN_WORDS = ["syntax", "bare", "item"];

/** Puts a letter before each word of a description's markup, so that no built-in format knows any of it. */
function renamed(described) {
  const rename = (word) => (word.startsWith("{") ? word : (/^[A-Z]/.test(word) ? "Z" : "z") + word);
  const text = JSON.stringify(described, (key, value) =>
    typeof value === "string" && !OWN_WORDS.includes(key) ? value.replace(/\{\w+\}|[a-z]+/gi, rename) : value,
  );
  return JSON.parse(text);
}

/** What a template shows of a format. */
function shownOf({ think, answer, messages, calls, stopTokens: [stop = "<|stop|>"] }) {
  return { think, answer, messages, calls: calls.slice(0, 1), stopTokens: [stop] };
}

const openerOf = ({ think }) => (think ? think.open + think.afterOpen : "");

/** A turn as a model of this format writes it after the prompt. */
function print(format, { thought = WORDS.thought, content = "", calls = [] }) {
  const { think, answer, messages, stopTokens } = format;
  const parts = [];
  if (think) {
    const opener = think.isOpenedByTemplate ? "" : openerOf(format);
    parts.push(opener, thought, think.afterOpen, think.close, think.afterClose, messages?.start);
  }
  if (content) parts.push(answer?.open, content, answer?.close);
  else parts.push(written(format, calls));
  return [...parts, answer?.alsoCloses, stopTokens[0]].join("");
}

function written(format, calls) {
  const whole = calls.map((call) => ({ ...call, isOpen: false }));
  return writeCalls(format, whole, WHOLE_TURN);
}

function printsOf(format) {
  const header = format.messages?.start ?? "<|speaker|>model\n";
  const opening = format.stopTokens[0] + header + (format.think?.isOpenedByTemplate ? openerOf(format) : "");
  const turns = Object.entries(SAMPLE_TURNS).map(([name, turn]) => [name, print(format, turn)]);
  return { opening, ...Object.fromEntries(turns), followers: [] };
}

const mapPrints = (prints, change) => ({
  ...prints,
  ...Object.fromEntries(Object.keys(SAMPLE_TURNS).map((name) => [name, change(prints[name], name)])),
});

/** Calls that no sample has. */
const CALLS = [
  { name: "book", arguments: '{"city":"007","nights":3,"pets":true,"tags":["a","b"]}' },
  { name: "clock", arguments: "{}" },
  { name: "write", arguments: '{"path":"a b.txt","text":"one\\n  \\"two\\" é"}' },
];

/** Reads a turn a character at a time, by a description that was learned. */
function readBy(learned, content) {
  const startsInThink = formatFrom(learned).think?.isOpenedByTemplate === true;
  const { reply } = readSplit(learned, { content, provenance: "raw", startsInThink }, (text) => [...text]);
  return { ...reply, reasoning: reply.reasoning.trim(), content: reply.content.trim() };
}

/** One of each kind, since relatives print alike. */
const DISTINCT = new Map(
  FORMATS.filter(({ calls }) => calls.length).map((format) => [JSON.stringify(shownOf(format)), format]),
);

describe.each([...DISTINCT.values()])("$name", (builtIn) => {
  test("has nothing to learn from its own prints", () => {
    const own = formatFrom(shownOf(builtIn));
    const known = builtIn.stopTokens.length
      ? builtIn
      : formatFrom({ extends: builtIn.name, stopTokens: own.stopTokens });
    expect(learnFormat(printsOf(own), known)).toBeUndefined();
  });

  test("is learned with its markers renamed, and then reads and writes turns that no sample had", () => {
    const model = formatFrom({ think: undefined, ...renamed(shownOf(builtIn)) });
    const learned = learnFormat(printsOf(model), GENERIC);
    expect(learned).toBeDefined();
    expect(amendment.parse(JSON.parse(JSON.stringify(learned)))).toStrictEqual(learned);

    const [thought, reasoning] = ["Two rooms?", model.think ? "Two rooms?" : ""];
    const answer = readBy(learned, print(model, { thought, content: "It is <b>free</b>." }));
    expect(answer).toEqual({ reasoning, content: "It is <b>free</b>.", calls: [], repairs: [] });
    const calls = CALLS.map(({ name, arguments: json }) => `${name} ${json}`);
    const calling = readBy(learned, print(model, { thought, calls: CALLS }));
    expect(calling).toEqual({ reasoning, content: "", calls, repairs: [] });
    // Kimi K3's closer of the whole message cannot be told from the end of its calls.
    const own = written(model, CALLS);
    expect([own, own + (model.answer?.alsoCloses ?? "")]).toContain(written(formatFrom(learned), CALLS));
  });
});

describe("a template", () => {
  const model = formatFrom(renamed(shownOf(formatNamed("qwen-xml"))));
  const prints = printsOf(model);
  const [stop] = model.stopTokens;

  test("that differs from a built-in format only in its stop token keeps that format's calls", () => {
    const hermes = formatNamed("hermes");
    const learned = learnFormat(printsOf({ ...hermes, stopTokens: ["<|over|>"] }), hermes);
    expect(learned).toMatchObject({ extends: "hermes", stopTokens: [...hermes.stopTokens, "<|over|>"] });
    expect(learned).not.toHaveProperty("calls");
  });

  test("that takes only one call is learned from that one", () => {
    const learned = learnFormat({ ...prints, twoCalls: undefined }, GENERIC);
    expect(written(formatFrom(learned), [CALLS[0]])).toBe(written(model, [CALLS[0]]));
    expect(readBy(learned, print(model, { calls: CALLS })).calls).toHaveLength(CALLS.length);
  });

  test("that ends a turn with calls in a token of its own has two stop tokens", () => {
    const waiting = mapPrints(prints, (text, name) => (name === "answer" ? text : text.replace(stop, "<|wait|>")));
    const learned = learnFormat(waiting, GENERIC);
    expect(learned.stopTokens).toEqual([stop, "<|wait|>"]);
    expect(written(formatFrom(learned), CALLS)).toBe(written(model, CALLS));
  });

  test("that prints no end of a turn has the markers that open the next for its stop tokens", () => {
    const followers = ["<|asker|>\nWhy?", "\n</zparameter>\n</zfunction>\n</ztool_zcall><|outcome|>\nRain."];
    const endless = mapPrints(prints, (text) => text.replace(stop, ""));
    expect(learnFormat({ ...endless, followers }, GENERIC).stopTokens).toEqual(["<|asker|>", "<|outcome|>"]);
  });

  test("that empties a past thought still shows its markers", () => {
    const emptied = mapPrints(prints, (text) => text.replace(WORDS.thought, ""));
    expect(learnFormat(emptied, GENERIC).think).toMatchObject({ open: "<zthink>", close: "</zthink>" });
  });

  test("whose stop token is no tag has it kept out of the calls' markup", () => {
    const square = formatFrom({
      calls: [{ syntax: "python", section: { open: "[[do]]", close: "[[/do]]" } }],
      stopTokens: ["[e~["],
    });
    const learned = learnFormat(printsOf(square), GENERIC);
    expect(written(formatFrom(learned), CALLS)).toBe(written(square, CALLS));
  });

  test("that escapes its values has them read unescaped", () => {
    const escaping = mapPrints(prints, (text) => text.replace("< 9 && calm", "&lt; 9 &amp;&amp; calm"));
    const turn = print(model, { calls: [{ name: "book", arguments: '{"city":"A&amp;B"}' }] });
    expect(readBy(learnFormat(escaping, GENERIC), turn).calls).toEqual(['book {"city":"A&B"}']);
  });

  test("whose stop token could end an answer as text leaves that text alone", () => {
    const learned = learnFormat(
      mapPrints(prints, (text) => text.replace(stop, "</s>")),
      GENERIC,
    );
    expect(readBy(learned, "It was <s>ten</s>").content).toBe("It was <s>ten</s>");
  });

  test("that shows no thought leaves every family's think markers to be read", () => {
    const learned = learnFormat(printsOf({ ...model, think: undefined }), GENERIC);
    expect(readBy(learned, "[THINK]Hm.[/THINK]Yes.")).toMatchObject({ reasoning: "Hm.", content: "Yes." });
  });

  test("that shows its own markers is not read for other families'", () => {
    const thought = "Mistral closes a thought with\n[/THINK]\nso I say that.";
    const content = 'In MiniMax:\n<invoke name="book"><parameter name="city">Oslo</parameter></invoke>';
    const read = readBy(learnFormat(prints, GENERIC), print(model, { thought, content }));
    expect(read).toEqual({ reasoning: thought, content, calls: [], repairs: [] });
  });

  test("that prints a thought only before calls shows its markers there", () => {
    const answer = print({ ...model, think: undefined }, SAMPLE_TURNS.answer);
    const learned = learnFormat({ ...prints, answer }, GENERIC);
    expect(learned.think).toMatchObject({ open: "<zthink>", close: "</zthink>" });
    expect(written(formatFrom(learned), CALLS)).toBe(written(model, CALLS));
  });

  test("that opens the thought with another tag at a lower effort has that tag too", () => {
    const opened = printsOf({ ...model, think: { ...model.think, isOpenedByTemplate: true } });
    const otherOpenings = ["<zthink_fast>", "<zthink></zthink>"].map((tags) =>
      opened.opening.replace("<zthink>", tags),
    );
    const { think } = learnFormat({ ...opened, otherOpenings }, GENERIC);
    expect(think.also).toEqual([{ open: "<zthink_fast>", close: "</zthink_fast>" }]);
  });

  test("has the markers of its roles kept out of a client's text", () => {
    expect(learnFormat(prints, GENERIC).turnMarkers).toEqual(expect.arrayContaining([stop, "<|speaker|>"]));
    // The markers of a system message are in no sample, so those of every known family count too.
    expect(turnMarkersOf(formatFrom(learnFormat(prints, GENERIC)))).toContain("[SYSTEM_PROMPT]");
  });

  test.each([
    ["leaves the answer out", (text) => text.replace(WORDS.answer, "")],
    ["leaves an argument out", (text) => text.replace(/<zparameter=crew>.*?<\/zparameter>\n/s, "")],
    ["puts a value on one line", (text) => text.replace("\n  where", " where")],
    ["changes the case of a tool's name", (text) => text.replace(WORDS.names[0], "LocateFerry")],
    ["prints a call in prose", (text) => text.replace(/<ztool_zcall>.*<\/ztool_zcall>/s, `I ask ${WORDS.names[0]}.`)],
    ["prints nothing", () => ""],
  ])("that %s teaches nothing", (_, change) => {
    expect(learnFormat(mapPrints(prints, change), GENERIC)).toBeUndefined();
  });
});
