// A server on loopback with no keys is meant for its own machine's programs. Two kinds of stranger can still reach it:
// a page in the user's browser, and whoever a tunnel or a reverse proxy forwards.
import { TurnError } from "../turn/error.ts";

const FORWARDING_HEADERS = [
  "forwarded",
  "via",
  "x-forwarded-for",
  "x-forwarded-host",
  "x-forwarded-proto",
  "x-real-ip",
  "cf-connecting-ip",
];
/** No DNS server can give another site one of these names. */
const LOCAL_NAME = /^(?:(?:[^.]+\.)*localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\]|host\.docker\.internal)$/;

/** Throws unless a request comes from this machine, and from no page but the proxy's own or one of `CORS_ORIGINS`. */
export function checkLocal({ url, headers }: Request, corsOrigins: readonly string[]): void {
  const own = new URL(url);
  if (FORWARDING_HEADERS.some((name) => headers.has(name)) || !LOCAL_NAME.test(own.hostname)) {
    const advice = "Set API_KEYS, or ALLOW_ANONYMOUS=true to let anyone in.";
    throw new TurnError("permission_denied", `This proxy has no keys, so it takes no forwarded request. ${advice}`);
  }
  const page = headers.get("origin");
  // A browser names no origin when it loads an image or a script. A link that the user follows shows only the user.
  const isEmbedded =
    /^(?:cross|same)-site$/.test(headers.get("sec-fetch-site") ?? "") && headers.get("sec-fetch-mode") !== "navigate";
  const isOtherSite = page === null ? isEmbedded : page !== own.origin;
  if (isOtherSite && !corsOrigins.includes("*") && !corsOrigins.includes(page ?? "")) {
    const advice = "List the site in CORS_ORIGINS, or set API_KEYS.";
    throw new TurnError("permission_denied", `This proxy has no keys, so it answers no other site's page. ${advice}`);
  }
}
