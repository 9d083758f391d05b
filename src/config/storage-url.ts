import { refuse, text } from "./values.ts";

/** The Valkey or Redis server that instances share. */
export interface SharedStorage {
  /** With its password. */
  url: string;
  /** What every key begins with. */
  prefix: string;
}

const SCHEME = /^(?:redis|valkey)(s?):\/\//i;
const FORM =
  "must be a URL such as redis://:password@host:6379/0, with any # / ? or % in the password percent-encoded.";

/** `STORAGE_URL`. Deployments that share a database keep apart by `?prefix=`. */
export const storageUrl = text.transform((value, context): SharedStorage | undefined => {
  if (!value) return undefined;
  const spelled = value.replace(SCHEME, (_, tls: string) => `redis${tls.toLowerCase()}://`);
  const url = SCHEME.test(value) && URL.canParse(spelled) ? new URL(spelled) : undefined;
  if (!url?.hostname || url.hash || !/^(?:\/\d*)?\/?$/.test(url.pathname)) return refuse(context, FORM);
  if (!isDecodable(url.username + url.password)) return refuse(context, FORM);
  const { prefix = "harmony-edge", ...others } = Object.fromEntries(url.searchParams);
  if (Object.keys(others).length) return refuse(context, "takes no parameter but prefix.");
  url.search = "";
  return { url: url.href.replace(/\/+$/, ""), prefix };
});

function isDecodable(encoded: string): boolean {
  try {
    decodeURIComponent(encoded);
    return true;
  } catch {
    return false;
  }
}
