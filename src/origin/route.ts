import { Candidates } from "./candidates.ts";
import type { Member } from "./member.ts";

export { conversationKey } from "./affinity.ts";

/** The origins that one request may use, for a caller that marks failures itself. */
export class Route extends Candidates {
  strike(member: Member): boolean {
    return this.ruleOut(member);
  }
}
