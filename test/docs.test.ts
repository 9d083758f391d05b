import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SETTING_NAMES } from "../src/config/settings.ts";
import { ENGINES } from "../src/engines/index.ts";
import { FORMATS } from "../src/families/index.ts";
import { REPAIRS, RESCUES } from "../src/turn/repairs.ts";
import { WEATHER } from "./support/harmony.ts";
import { readHarmony } from "./support/in-process.ts";

const ROOT = new URL("../", import.meta.url);
const read = (path) => readFileSync(new URL(path, ROOT), "utf8");
const PAGES = readdirSync(new URL("docs", ROOT)).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
/** The READMEs beside the code and the checks. What a check has installed is not searched. */
const readmesIn = (folder) =>
  readdirSync(new URL(folder, ROOT), { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === "README.md") return `${folder}/README.md`;
    return entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name) ? readmesIn(`${folder}/${entry.name}`) : [];
  });
const ALL_PAGES = ["README.md", "CHANGELOG.md", ...PAGES, ...["bench", "checks", "src", "test"].flatMap(readmesIn)];

test.each([
  ["docs/rescues.md", REPAIRS],
  ["docs/rescues.md", RESCUES],
  ["docs/settings.md", SETTING_NAMES],
])("%s has a row for every name", (page, names) => {
  expect(names.filter((name) => !read(page).includes(`\n| \`${name}\` |`))).toEqual([]);
});

test("the README's example is what the pipeline makes of it", async () => {
  const [, written, shown] = /```\n(<\|channel.*)\n```[^`]*```json\n(.*)\n```/.exec(read("README.md"));
  const { calls, finish } = await readHarmony(written, (text) => [text], { tools: [WEATHER] });
  expect({ tool_calls: calls.map((call) => ({ function: call })), finish_reason: finish }).toEqual(JSON.parse(shown));
});

test("models.md names every format and every server", () => {
  const page = read("docs/models.md");
  expect(FORMATS.filter(({ name }) => !page.includes(`\`${name}\``))).toEqual([]);
  expect(ENGINES.filter(({ name }) => !page.toLowerCase().includes(name.toLowerCase()))).toEqual([]);
});

test("the README lists every page", () => {
  expect(PAGES.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

/** The anchors that GitHub gives a page's headings. */
const anchorsIn = (text) =>
  [...text.matchAll(/^#+ (.+)$/gm)].map(
    ([, heading]) =>
      `#${heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-")}`,
  );

test.each(ALL_PAGES)("every link in %s leads to a file, and to its heading", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:)([^)]+)/g)].map(([, target]) => target);
  const isBroken = (target) => {
    const url = new URL(target, new URL(page, ROOT));
    return !existsSync(url) || (url.hash !== "" && !anchorsIn(read(url)).includes(url.hash));
  };
  expect(targets.filter(isBroken)).toEqual([]);
});
