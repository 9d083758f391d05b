import { expect, test } from "vitest";
import { version } from "../../package.json";
import { runCommand } from "./command.ts";

test.each([
  ["", "Usage: harmony-edge COMMAND"],
  ["--help", "Usage: harmony-edge COMMAND"],
  ["serve -h", "--data-dir"],
  ["help doctor", "--concurrency"],
  ["--version", version],
])("`harmony-edge %s` prints what was asked for", async (line, expected) => {
  const { code, stdout } = await runCommand(line.split(" ").filter(Boolean));
  expect(code).toBe(0);
  expect(stdout).toContain(expected);
});

test.each([
  ["sevre", "serve or doctor"],
  ["serve --prot 1", "--prot"],
  ["serve --port", "--port"],
  ["serve --port 70000", "--port must be a whole number"],
  ["serve --origin gpu:8000", "--origin needs an http"],
  ["serve --origin=", "--origin needs an http"],
  ["serve http://localhost:8000", "--origin URL"],
  ["doctor", "doctor needs one --origin"],
  ["doctor --origin localhost:1 --runs many", "--runs must be a whole number"],
  ["doctor --origin localhost:1 --header secret-with-no-name", "--header needs a name"],
  ["doctor --origin localhost:1 --header Authorization: secret-unquoted", "quotes"],
])("`harmony-edge %s` is refused in one line that shows no secret", async (line, expected) => {
  const { code, stderr } = await runCommand(line.split(" "));
  expect(code).toBe(2);
  expect(stderr).toMatch(/^harmony-edge: .*\n$/);
  expect(stderr).toContain(expected);
  expect(stderr).not.toContain("secret");
});
