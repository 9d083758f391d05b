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
