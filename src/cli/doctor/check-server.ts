import { isIP } from "node:net";
import { HARMONY } from "../../families/index.ts";
import { parseJson } from "../../json/json-text.ts";
import { findModel } from "../../origin/find-model.ts";
import { readModelList } from "../../origin/model-list.ts";
import type { ModelSetting } from "../../origin/origin.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Finding, fail, ok, warn } from "./finding.ts";

/** As `MODELS` spells it. It leaves out what would give the proxy another request than the origin gets. */
export interface Model
  extends Pick<ModelSetting, "format" | "route" | "opensThink" | "textOnly" | "repairs" | "rescuesOff"> {
  id: string;
  /** The proxy renders its prompt, as it does gpt-oss's. */
  isHarmony: boolean;
  reasoningBudget?: number | string;
}

export interface ServerCheck {
  findings: Finding[];
  /** The model to try. Absent after a failure. */
  model?: Model;
  /** It is not meant to serve `--model`, which is no fault in one origin of several. */
  isForOtherModels?: boolean;
}

export interface Wanted {
  /** `--model`. */
  name: string | undefined;
  /** `MODELS`, which may name a format. */
  settings: Map<string, ModelSetting>;
  /** The `models` of the server's entry in `ORIGINS`. The proxy asks it for no other. */
  among?: string[];
}

const LIST_TIMEOUT_MS = 10_000;
const BAD_REQUEST = [400, 422];
const KEY_ADVICE =
  "Give the server's key as ORIGIN_API_KEY or --api-key. Behind Cloudflare Access, send the service token with --header.";

/** Whether a deployed Worker could fetch this address. It sends nothing. */
export function checkAddress(url: string): Finding {
  const { hostname } = new URL(url);
  if (isIP(hostname.replace(/^\[|\]$/g, ""))) {
    const advice = "`serve` can use it. To deploy, give the server a DNS name, a Cloudflare Tunnel or a VPC binding.";
    return warn("address", `${hostname} is a bare IP address, which a deployed Worker cannot fetch.`, advice);
  }
  if (hostname.includes(".") && !/\.(local|localhost|internal)$/.test(hostname)) return ok("address", "A DNS name.");
  return ok("address", "A local name, which suits `serve`. A deployed Worker needs a public name or a VPC binding.");
}

/** Asks for the server's models, which shows whether it can be reached and takes the key. */
export async function checkServer(origin: Endpoint, wanted: Wanted): Promise<ServerCheck> {
  // Such an origin is not asked, so that it cannot fail another model's run by being down.
  if (isRuledOut(wanted)) {
    const detail = `Its entry in ORIGINS names only ${wanted.among?.join(", ")}.`;
    return { findings: [fail("models", detail, "Give --model one of those names.")], isForOtherModels: true };
  }
  try {
    return await checkList(origin, await origin.send("/v1/models", undefined, LIST_TIMEOUT_MS), wanted);
  } catch (thrown) {
    const advice = "Check the URL, its port and http or https, and that the server has finished loading.";
    return {
      findings: [fail("reachable", `No answer from ${origin.url}: ${origin.describeFailure(thrown)}.`, advice)],
    };
  }
}

/**
 * vLLM's `--api-key` leaves out `/invocations`, which generates too. An empty request there generates nothing, and only
 * a route that is open goes so far as to find fault with it.
 * @param keyless The origin, as a stranger with no key or headers reaches it.
 */
export async function checkOpenRoute(keyless: Endpoint): Promise<Finding> {
  const advice = "Block that path in front of the server, or let only the proxy reach the server.";
  try {
    const { ok: isServed, status, body } = await keyless.send("/invocations", {}, LIST_TIMEOUT_MS);
    await body?.cancel();
    if (!isServed && !BAD_REQUEST.includes(status)) return ok("open-route", "/invocations is closed without the key.");
    return warn("open-route", "POST /invocations answers without the key, so anyone there can generate.", advice);
  } catch (thrown) {
    return ok("open-route", `/invocations gives no answer without the key: ${keyless.describeFailure(thrown)}.`);
  }
}

function isRuledOut({ name, settings, among }: Wanted): boolean {
  if (!name || !among) return false;
  const meant = settings.get(name.trim().toLowerCase())?.model ?? name.trim();
  return !among.some((named) => isNameOf(named, meant) || isNameOf(meant, named));
}

/** A name may leave out the publisher, in any letter case. */
function isNameOf(name: string, id: string): boolean {
  return Boolean(findModel(name, [{ id }], new Map()));
}

async function checkList(origin: Endpoint, response: Response, wanted: Wanted): Promise<ServerCheck> {
  const reachable = ok("reachable", "The server answers.");
  const stopAt = (...findings: Finding[]): ServerCheck => ({ findings: [reachable, ...findings] });
  if (response.status === 401 || response.status === 403) {
    return stopAt(fail("key", `The server refuses the request (HTTP ${response.status}).`, KEY_ADVICE));
  }
  if (response.headers.has("location")) {
    const detail = `The server redirects (HTTP ${response.status}), and the proxy follows no redirect.`;
    return stopAt(fail("key", detail, `Use the final URL, unless that is a login page. ${KEY_ADVICE}`));
  }
  const said = response.ok ? "something other than a list of models" : await origin.describeRefusal(response);
  const served = response.ok && readModelList(parseJson(await response.text()))?.models;
  if (!served) {
    return stopAt(
      fail("models", `/v1/models gives ${said}`, "Check that the URL is the root of an OpenAI-compatible server."),
    );
  }

  const key = ok("key", "The request is accepted.");
  // An alias that shares a served model's name would send the two arms to different models.
  const ids = new Set(served.map(({ id }) => id.toLowerCase()));
  const settings = new Map([...wanted.settings].filter(([name, { model }]) => !model || !ids.has(name)));
  const models = served.flatMap(({ id }) => findModel(id, served, settings) ?? []);
  const names = models.map(({ id, format }) => `${origin.quote(id)} (${format.name})`).join(", ") || "no models";
  const { among } = wanted;
  const usable = models.filter(({ id }) => among?.some((named) => isNameOf(named, id)) ?? true);
  const model = wanted.name ? findModel(wanted.name.trim(), served, settings) : usable[0];
  if (!model || model.standsInFor) {
    const choose = among
      ? `Its entry in ORIGINS names ${among.join(", ")}. Mend that.`
      : "Give --model one of those names.";
    const stop = stopAt(
      key,
      fail("models", `The server lists ${names}.`, models.length ? choose : "Start it with a model."),
    );
    // A server that lists nothing, or not what its entry promises, is at fault.
    return { ...stop, isForOtherModels: models.length > 0 && !among };
  }
  const choice = usable.length > 1 ? ` Trying ${origin.quote(model.id)}; --model picks another.` : "";
  const { format, route, opensThink, textOnly, repairs, rescuesOff, reasoningBudget: budget } = model.setting;
  const reasoningBudget = typeof budget === "object" ? `${budget.share * 100}%` : budget;
  const setting = { format, route, opensThink, textOnly, repairs, rescuesOff, reasoningBudget };
  return {
    findings: [reachable, key, ok("models", `${names}.${choice}`)],
    model: { id: model.id, isHarmony: model.format === HARMONY && route !== "chat", ...setting },
  };
}
