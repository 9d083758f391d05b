import type { Config } from "../config/index.ts";
import { EXAMPLES, FIRST_EXAMPLE } from "../inspector/demo-examples.ts";

export interface Serving {
  url: string;
  config: Config;
  isDemo: boolean;
  hasInspector: boolean;
  dataDirectory: string | undefined;
}

/** What `serve` prints once it is ready. */
export function banner(serving: Serving): string {
  const { url, config, isDemo, hasInspector, dataDirectory } = serving;
  const shared = config.storage?.shared;
  const origins = isDemo ? "a scripted demo: no model runs. Give --origin URL for a real server" : listOrigins(config);
  return [
    `harmony-edge is ready at ${url}`,
    "",
    `  Base URL    ${url}/v1`,
    `  Inspector   ${hasInspector ? `${url}/` : "off"}`,
    `  Traffic     ${hasInspector ? `${url}/traffic` : "off"}`,
    `  Origin      ${origins}`,
    `  Clients     ${needsKey(config) ? "need a key from API_KEYS" : "need no key"}`,
    `  Turns       ${config.observe ? "observed where the settings say so, and else mended" : "mended"}`,
    `  Records     ${dataDirectory ?? (shared ? `shared, at ${new URL(shared.url).host}` : "not kept")}`,
    "",
    "Try it:",
    "",
    `  ${curlCommand(serving)}`,
    "",
    ...(isDemo ? demoPrompts() : []),
  ].join("\n");
}

function listOrigins({ origins }: Config): string {
  return origins.map(({ name, url }) => `${url} (${name})`).join(", ");
}

function needsKey({ keys }: Config): boolean {
  return keys.length > 0;
}

function curlCommand({ url, config, isDemo }: Serving): string {
  const key = needsKey(config) ? ' -H "Authorization: Bearer $API_KEY"' : "";
  if (!isDemo) return `curl ${url}/v1/models${key}`;
  return `curl ${url}/v1/chat/completions${key} -d '${JSON.stringify(FIRST_EXAMPLE.request)}'`;
}

function demoPrompts(): string[] {
  const rows = EXAMPLES.map(({ words, title, needs }) => `  ${words.padEnd(18)}${title}${needs ? ` (${needs})` : ""}`);
  return [
    "Words in the message choose what the demo gets wrong. The reply's harmony_edge names the repair.",
    "",
    ...rows,
    "",
  ];
}
