const BY_ERROR_CODE: Record<string, string> = {
  1003: "A deployed Worker cannot reach a bare IP address. Give the server a DNS name or a Tunnel, and put that in ORIGINS.",
  1016: "Its name does not resolve. Check the name in ORIGINS and its DNS record.",
  1033: "Its Tunnel is not connected. Check that cloudflared is running beside the server.",
  1042: "A Worker cannot fetch another Worker of its zone by URL. Use a service binding, named in ORIGINS.",
};

const UNREACHABLE = "Cloudflare could not connect to it. Check that the server is running, and its address and port.";
const BAD_TLS = "Cloudflare could not make a TLS connection to it. Check its certificate, or put it behind a Tunnel.";

const BY_STATUS: Record<number, string> = {
  520: "It closed its connection to Cloudflare, or answered with something other than HTTP. Check the server's log.",
  521: UNREACHABLE,
  522: UNREACHABLE,
  523: UNREACHABLE,
  524: "Cloudflare stopped waiting for its first byte. Shorten the server's queue, or add an origin, and ask for long replies as streams.",
  525: BAD_TLS,
  526: BAD_TLS,
  530: "Its Tunnel is not connected, or its name does not resolve. Check that cloudflared is running, and the name in ORIGINS.",
};

const ACCESS =
  "Cloudflare Access wants a login. Give the application a Service Auth policy, and put the token's " +
  "CF-Access-Client-Id and CF-Access-Client-Secret in the origin's headers in ORIGINS.";

/** What the operator should change, if a failed response is Cloudflare's own and not the server's. */
export function cloudflareAdvice({ status, headers }: Response, text: string): string | undefined {
  if (/cloudflareaccess\.com|\/cdn-cgi\/access\//.test(headers.get("location") ?? "")) return ACCESS;
  if (status === 403 && headers.has("cf-access-domain")) return ACCESS;
  // Its body is `error code: 1003`, or a page with that number. A 400 is left alone, since it may quote a client.
  const code = status > 400 ? /\berror(?: code:|<\/span>\s*<span>)? ?(1\d{3})\b/i.exec(text)?.[1] : undefined;
  const advice = BY_ERROR_CODE[code ?? ""];
  return advice ? `Cloudflare's error is ${code}. ${advice}` : BY_STATUS[status];
}
