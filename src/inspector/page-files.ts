// Importing as bytes needs no loader or module rule, so any Worker that bundles this app gets the page too.
import address from "./page/address.js" with { type: "bytes" };
import dom from "./page/dom.js" with { type: "bytes" };
import exampleList from "./page/example-list.js" with { type: "bytes" };
import html from "./page/index.html";
import jsonText from "./page/json-text.js" with { type: "bytes" };
import key from "./page/key.js" with { type: "bytes" };
import main from "./page/main.js" with { type: "bytes" };
import markedText from "./page/marked-text.js" with { type: "bytes" };
import outputForm from "./page/output-form.js" with { type: "bytes" };
import replayView from "./page/replay-view.js" with { type: "bytes" };
import requestForm from "./page/request-form.js" with { type: "bytes" };
import runView from "./page/run-view.js" with { type: "bytes" };
import server from "./page/server.js" with { type: "bytes" };
import style from "./page/style.css" with { type: "bytes" };
import traceView from "./page/trace-view.js" with { type: "bytes" };
import trafficStyle from "./page/traffic.css" with { type: "bytes" };
import traffic from "./page/traffic.js" with { type: "bytes" };
import trafficChart from "./page/traffic-chart.js" with { type: "bytes" };
import trafficView from "./page/traffic-view.js" with { type: "bytes" };

const FILES = new Map([
  ["address.js", address],
  ["dom.js", dom],
  ["example-list.js", exampleList],
  ["json-text.js", jsonText],
  ["main.js", main],
  ["marked-text.js", markedText],
  ["output-form.js", outputForm],
  ["replay-view.js", replayView],
  ["request-form.js", requestForm],
  ["run-view.js", runView],
  ["key.js", key],
  ["server.js", server],
  ["style.css", style],
  ["trace-view.js", traceView],
  ["traffic.css", trafficStyle],
  ["traffic.js", traffic],
  ["traffic-chart.js", trafficChart],
  ["traffic-view.js", trafficView],
]);

/** Only the page's own files may load, and no string can become markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src data:",
  "base-uri 'self'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

/** The page, for the URL at which it was asked for. */
export function page(url: string): Response {
  // At /llm, a relative URL would resolve beside the prefix instead of under it.
  const lastSegment = new URL(url).pathname.split("/").at(-1);
  const base = lastSegment ? `./${lastSegment}/` : "./";
  const rewriter = new HTMLRewriter().on("base", { element: (element) => void element.setAttribute("href", base) });
  return rewriter.transform(respond(html, "text/html"));
}

/** The page's style sheet or one of its scripts. */
export function pageFile(name: string): Response | undefined {
  const file = FILES.get(name);
  return file && respond(file, name.endsWith(".css") ? "text/css" : "text/javascript");
}

function respond(body: BodyInit, type: string): Response {
  const headers = {
    "content-type": `${type}; charset=utf-8`,
    "content-security-policy": POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
  };
  return new Response(body, { headers });
}
