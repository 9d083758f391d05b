/** The result of one check. After a `fail` the proxy cannot serve the model; after a `warn` it can, with a loss. */
export interface Finding {
  check:
    | "address"
    | "reachable"
    | "key"
    | "open-route"
    | "models"
    | "generation"
    | "control-tokens"
    | "tokenize"
    | "grammar"
    | "tools";
  status: "ok" | "warn" | "fail";
  detail: string;
  /** What to change. */
  advice?: string;
}

export function ok(check: Finding["check"], detail: string): Finding {
  return { check, status: "ok", detail };
}

export function warn(check: Finding["check"], detail: string, advice: string): Finding {
  return { check, status: "warn", detail, advice };
}

export function fail(check: Finding["check"], detail: string, advice: string): Finding {
  return { check, status: "fail", detail, advice };
}

export function hasFailure(findings: Finding[]): boolean {
  return findings.some(({ status }) => status === "fail");
}
