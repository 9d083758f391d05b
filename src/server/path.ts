import { getPath } from "hono/utils/url";

const API_ROUTE = /^(?:\/v1)*(\/(?:chat\/completions|completions|embeddings|models|responses|messages)(?:\/.*)?)$/;

/** A request's path as it was meant, whatever its letter case, its slashes, or how often the base URL said `/v1`. */
export function routePath(request: Request): string {
  const path = getPath(request)
    .toLowerCase()
    .replace(/\/{2,}/g, "/")
    .replace(/(?<=.)\/$/, "");
  return path.replace(API_ROUTE, "/v1$1");
}
