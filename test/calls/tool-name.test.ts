import { expect, test } from "vitest";
import { resolveToolName } from "../../src/calls/tool-name.ts";

const TOOLS = ["get_weather", "get_user", "get-user", "export", "exportjson", "functions.raw"];

test.each([
  ["functions.get_weather", "get_weather"],
  ["Get-Weather", "get_weather"],
  ["get_weather<|channel|>commentary", "get_weather"],
  ["<|constrain|>functions.get_weather", "get_weather"],
  ["get_weatherjson", "get_weather"],
  ["get-user", "get-user"],
  ["exportjson", "exportjson"],
  ["functions.raw", "functions.raw"],
  ["Get_User", undefined],
  ["get_weathe", undefined],
  ["browser.get_weather", undefined],
  ["", undefined],
])("%j is %s", (written, tool) => {
  expect(resolveToolName(written, TOOLS)).toBe(tool);
});
