const NAMESPACE = /^(?:functions?[./:]+)+/i;

/** A name without the namespace, quotes and control tokens that other servers let leak into it. */
export function bareName(written: string): string {
  const [name = ""] = written.replace(/^(?:<\|\w+\|>|to=|[\s"'`])+/, "").split(/[\s<>|{}"'`(]/, 1);
  return name.replace(NAMESPACE, "");
}

function fold(name: string): string {
  return name.toLowerCase().replaceAll("-", "_");
}

/** The declared tool that the model meant. An exact name wins; a near one counts only if no other tool is as near. */
export function resolveToolName(written: string, declared: readonly string[]): string | undefined {
  const bare = bareName(written);
  const exact = [written.replace(/^functions\./, ""), written, bare].find((name) => declared.includes(name));
  if (exact !== undefined) return exact;

  const trimmed = fold(bare).replace(/[.,:;?!]$/, "");
  for (const spelling of [trimmed, trimmed.replace(/(?:\.?json|commentary|analysis)$/, "")]) {
    const fits = declared.filter((name) => fold(name) === spelling);
    if (fits.length) return fits.length === 1 ? fits[0] : undefined;
  }
  return undefined;
}

/** A key with its value in tags, as in `<arg_key>prefix</arg_key>` or `<parameter=prefix>`. */
const TAGGED_VALUE =
  /<[^\s<>|/][^<>]{0,80}=[^<>]{1,80}>|[^\s<>]<\/[^\s<>]{1,40}>\s*<[^|/]|<(\w{1,40})>[^<]{1,200}<\/\1>/;
/** Values in brackets, after `key=` or after a tag. `to=` belongs to a Harmony header. */
const OTHER_VALUE = /[{([]\s*[^\s})\]]|\w(?<!to)\s?=|<\w{1,40}>[^<]/;

/**
 * Whether a call's name or header has arguments in it that the call's own text may lack, as in
 * `purge_cache<arg_key>prefix</arg_key>…` or `purge_cache(prefix="a")`. Cleaning such a name would lose them.
 */
export function holdsArguments(written: string, declared: readonly string[], text: string): boolean {
  if (declared.includes(written)) return false;
  return TAGGED_VALUE.test(written) || (/^[\s{}]*$/.test(text) && OTHER_VALUE.test(written));
}

/** Whether words follow a name that are neither tags nor part of a Harmony header, as in `purge_cache staging/`. */
export function hasWordsAfter(written: string): boolean {
  const bare = bareName(written);
  const rest = written.slice(written.indexOf(bare) + bare.length).replaceAll(bare, "");
  return /[\p{L}\p{N}]/u.test(
    rest.replace(/<[^<>]*>|to=|functions|assistant|commentary|analysis|final|json|code/gi, ""),
  );
}
