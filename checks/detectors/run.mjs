// Runs the filler, loop and runaway detectors over real text that no model wrote, where every cut is a false one.
//   node checks/detectors/run.mjs [DIRECTORY…]      (default: this project's node_modules)
import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { extname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { importSource } from "../../scripts/import-source.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const MIN_BYTES = 5e6;
/** About the longest reply that a model gives. Longer files count with their start. */
const REPLY_LENGTH = 200_000;
const PIECE_LENGTH = 7;

/** The first kind that fits a file is its kind. */
const KINDS = [
  ["Persian and Arabic", (_, text) => count(text, /\p{Script=Arabic}/gu) > 200],
  ["CJK", (_, text) => count(text, /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Hangul}]/gu) > 200],
  ["Indic, Thai and Khmer", (_, text) => count(text, /[\u0900-\u0e7f\u1780-\u17ff]/g) > 200],
  ["Emoji", (_, text) => count(text, /\p{Emoji_Presentation}/gu) > 40],
  ["Lockfiles", (path) => /(lock\.(json|yaml)|\.lock|go\.sum)$/.test(path)],
  ["CSV", (path) => [".csv", ".tsv"].includes(extname(path))],
  ["Logs", (path) => extname(path) === ".log"],
  ["Markdown with tables", (path, text) => extname(path) === ".md" && /^\|[ :]*-{3}/m.test(text)],
  ["Other prose", (path) => [".md", ".rst", ".txt"].includes(extname(path))],
  ["Source code", (path) => /\.([cm]?[jt]s|py|go|rs|[ch]|css|html)$/.test(path) && !/\.min\./.test(path)],
  ["JSON and YAML", (path) => /\.(json|ya?ml|toml)$/.test(path)],
];

function count(text, pattern) {
  return text.match(pattern)?.length ?? 0;
}

async function* textFiles(directory) {
  for (const entry of await readdir(directory, { withFileTypes: true })) {
    const path = join(directory, entry.name);
    if (entry.isDirectory()) yield* textFiles(path);
    if (!entry.isFile() || !/\.\w{1,4}$/.test(entry.name) || /\.(map|so|a|node|wasm|pyc)$/.test(entry.name)) continue;
    const text = new TextDecoder().decode((await readFile(path)).subarray(0, 3 * REPLY_LENGTH)).slice(0, REPLY_LENGTH);
    if (!text.includes("\0") && count(text, /\ufffd/g) < 2) yield { path, text };
  }
}

const { FillerFilter } = await importSource("src/guards/filler.ts");
const { LoopDetector } = await importSource("src/guards/loop-detector.ts");
const { RunawayDetector } = await importSource("src/guards/runaway-detector.ts");

/** Streams a text as it stands, with no code fence around it to excuse its layout, and as a call that writes it. */
function examine(text) {
  const filler = new FillerFilter();
  const loops = new LoopDetector();
  let passed = "";
  for (let at = 0; at < text.length; at += PIECE_LENGTH) {
    passed += filler.push(text.slice(at, at + PIECE_LENGTH));
    loops.push(text.slice(at, at + PIECE_LENGTH));
  }
  passed += filler.flush();
  return {
    "filler cuts": filler.hasDecayed,
    "loop cuts": loops.repeated > 0,
    "call cuts": new RunawayDetector().push(JSON.stringify({ text })),
    altered: !filler.hasDecayed && passed !== text,
  };
}

const directories = process.argv.length > 2 ? process.argv.slice(2) : [join(ROOT, "node_modules")];
const rows = {};
const seen = new Set();
for (const directory of directories) {
  for await (const { path, text } of textFiles(directory)) {
    const kind = KINDS.find(([, fits]) => fits(path, text))?.[0];
    const digest = createHash("sha1").update(text).digest("hex");
    if (!kind || seen.has(digest)) continue;
    seen.add(digest);
    const findings = Object.entries(examine(text));
    for (const name of [kind, "All"]) {
      rows[name] ??= { files: 0, bytes: 0, "filler cuts": 0, "loop cuts": 0, "call cuts": 0, altered: 0 };
      rows[name].files++;
      rows[name].bytes += Buffer.byteLength(text);
      for (const [finding, isFound] of findings) rows[name][finding] += Number(isFound);
    }
    for (const [finding] of findings.filter(([, isFound]) => isFound))
      console.log(`${finding}: ${relative(directory, path)}`);
  }
}
console.table(rows);
if ((rows.All?.bytes ?? 0) < MIN_BYTES) throw new Error(`Less than ${MIN_BYTES} bytes of text were found.`);
if (["filler cuts", "loop cuts", "call cuts"].some((finding) => rows.All[finding] > 0)) process.exit(1);
