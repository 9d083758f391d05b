/** One server, as the operator described it. */
export interface Origin {
  /** What logs and clients see in place of its address. */
  name: string;
  /** Its root, with no `/v1` and no trailing slash. */
  url: string;
  headers: Record<string, string>;
  /** The service or VPC binding through which it is reached. */
  binding?: string;
}

export interface Timeouts {
  firstEventMs: number;
  stallMs: number;
}

export type DialectName = "harmony" | "chat";

/** An entry of `MODELS`. */
export interface ModelSetting {
  model?: string;
  dialect?: DialectName;
  reasoningBudget?: number;
}

/** An entry of an origin's `/v1/models`. */
export interface ListedModel {
  id: string;
  root?: string;
  contextLength?: number;
}

/** A model is gpt-oss if its name, or the name of its checkpoint, says so. */
export function dialectOf({ id, root }: ListedModel): DialectName {
  return /gpt[-_ ]?oss/i.test(`${id} ${root ?? ""}`) ? "harmony" : "chat";
}
