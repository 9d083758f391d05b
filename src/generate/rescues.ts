import type { Opening } from "../dialects/dialect.ts";
import { type ErrorCode, TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import type { RescueName, RescuePolicy } from "../turn/repairs.ts";
import { allowedTools, mustCall, type Tool, type Turn } from "../turn/turn.ts";

/**
 * - `resume`: on from the last good text.
 * - `free`: a new message, which may be a call if tools may be used.
 * - `settle`: the answer, or the call that `tool_choice` demands.
 * - `grammar`, `gated`: the faulty call again, under its schema.
 */
type Step = "resume" | "free" | "settle" | "grammar" | "gated";

/** For each fault, how the follow-up opens the first time, the second time, and so on. */
const STEPS: Record<RescueName, Step[]> = {
  empty_turn: ["free", "settle", "settle"],
  unknown_tool: ["free", "settle", "settle"],
  tool_choice: ["settle", "settle", "settle"],
  invalid_arguments: ["grammar", "gated"],
  response_format: ["settle", "settle"],
  filler: ["resume"],
  reasoning_loop: ["free", "settle"],
  reasoning_budget: ["free", "settle"],
  repeated_calls: [],
  failover: Array<Step>(LIMITS.followUps).fill("resume"),
};

/** Decides how one turn goes on after each fault, and when it has been asked often enough. */
export class Rescues {
  readonly #turn: Turn;
  readonly #policy: RescuePolicy;
  readonly #taken: RescueName[] = [];
  #callsAskedFor = 0;

  constructor(turn: Turn, policy: RescuePolicy) {
    this.#turn = turn;
    this.#policy = policy;
  }

  isOn(name: RescueName): boolean {
    return !this.#policy.off.has(name);
  }

  timesTaken(name: RescueName): number {
    return this.#taken.filter((taken) => taken === name).length;
  }

  /** Whether this fault would get a follow-up now. */
  canTake(name: RescueName): boolean {
    return this.isOn(name) && this.#taken.length < this.#policy.followUps && this.timesTaken(name) < STEPS[name].length;
  }

  /** Spends a follow-up on a fault, and says how it opens. */
  take(name: RescueName, tool?: Tool): Opening | undefined {
    const step = this.canTake(name) ? STEPS[name][this.timesTaken(name)] : undefined;
    if (!step) return undefined;
    this.#taken.push(name);
    return this.#openingFor(step, tool);
  }

  /** The error for a fault that gets no more follow-ups. */
  giveUp(code: ErrorCode, problem: string): TurnError {
    const { length } = this.#taken;
    if (!length) return new TurnError(code, problem);
    return new TurnError(code, `${problem} (Asked again ${length === 1 ? "once" : `${length} times`}.)`);
  }

  #openingFor(step: Step, faulty: Tool | undefined): Opening {
    if (step === "resume") return { at: "resume" };
    if (faulty) return this.#callTo(faulty, step === "gated" ? "gated" : "plain");
    const [tool, ...others] = allowedTools(this.#turn);
    if (tool && mustCall(this.#turn)) return others.length ? { at: "any-call" } : this.#callTo(tool);
    return tool && step === "free" ? { at: "message" } : { at: "answer" };
  }

  #callTo(tool: Tool, grammar?: "plain" | "gated"): Opening {
    return { at: "call", tool, grammar, isSecondTry: ++this.#callsAskedFor === 2 };
  }
}
