import { getPath } from "hono/utils/url";

const API_ROUTE =
  /^(?:\/v1)*(\/(?:chat\/completions|completions|embeddings|rerank|score|models|responses|messages)(?:\/.*)?)$/;
/** vLLM has these at its root. */
const ROOT_ROUTE = /^(?:\/v1)+(\/(?:de)?tokenize)$/;

/** A request's path as it was meant, whatever its letter case, its slashes, or how often the base URL said `/v1`. */
export function routePath(request: Request): string {
  const path = getPath(request)
    .toLowerCase()
    .replace(/\/{2,}/g, "/")
    .replace(/(?<=.)\/$/, "");
  return path.replace(API_ROUTE, "/v1$1").replace(ROOT_ROUTE, "$1");
}
