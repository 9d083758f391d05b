import { expect, test } from "vitest";
import { FORMATS } from "../../src/families/index.ts";
import { calledTools, detectFormat } from "../../src/inspector/detect-format.ts";
import { writeCalls } from "../../src/markup/write-calls.ts";

const LONG = "Some words. ".repeat(500);

test.each(FORMATS.filter(({ calls }) => calls.length))("finds every call in a long output of $name", (format) => {
  const { think, messages } = format;
  const calls = ["write", "read"].map((name) => ({ name, arguments: JSON.stringify({ text: LONG }), isOpen: false }));
  const thought = think ? think.open + think.afterOpen + LONG + think.close + think.afterClose : "";
  const text = thought + (messages?.start ?? "") + writeCalls(format, calls, { firstIndex: 0, isFinished: true });
  expect(calledTools(detectFormat(text), text)).toEqual(["write", "read"]);
});
