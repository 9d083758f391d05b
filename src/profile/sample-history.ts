// What a template does with the history of an agent's job: its past thoughts, and a reminder after a result.
import { THOUGHT_SWITCHES } from "../families/thinking.ts";
import type { JsonObject } from "../turn/turn.ts";
import type { Profile } from "./profile.ts";
import { instructionsFor, thinkingIn, thoughtFor } from "./sample-fields.ts";
import type { Sampler } from "./sampler.ts";
import { ANSWER, QUESTION, SHOWN, step, TOOLS } from "./samples.ts";

/** So many characters at the end of a prompt tell the opening of an assistant's turn from the end of another's. */
const OPENING_LENGTH = 8;

/** The end of a sample's prompt, or null if it was refused. With neither, the sample shows nothing. */
type Print = string | null | undefined;

export async function sampleHistory(sampler: Sampler, profile: Profile): Promise<void> {
  const past = thoughtFor(profile, SHOWN.pastThought);
  // Some copies of Kimi K2's template drop only the first question's thoughts.
  const job = [
    ...[...instructionsFor(profile), QUESTION, { ...ANSWER, ...thoughtFor(profile, "Hm.") }],
    ...[QUESTION, ...step(["sample001"], past), { ...ANSWER, ...past }],
    ...[QUESTION, ...step(["sample002"], thoughtFor(profile, SHOWN.lastThought))],
  ];
  async function print(more: JsonObject[], options?: JsonObject): Promise<Print> {
    const request = { messages: [...job, ...more], tools: TOOLS, ...thinkingIn(profile, "on", { options }) };
    const { value, refusal } = await sampler.render(request);
    return value?.ending ?? (refusal === undefined ? undefined : null);
  }

  const [plain, asSystem, asUser, switched] = await Promise.all([
    print([]),
    print([{ role: "system", content: SHOWN.reminder }]),
    print([{ role: "user", content: SHOWN.reminder }]),
    print([], THOUGHT_SWITCHES),
  ]);
  if (!plain?.includes(QUESTION.content)) return;
  const losesThought = (other: string): boolean =>
    plain.includes(SHOWN.lastThought) && !other.includes(SHOWN.lastThought);
  if (asUser !== undefined) profile.dropsThoughtsForUser = asUser === null || losesThought(asUser);
  if (asSystem !== undefined && asUser !== undefined) {
    profile.misplacesLateSystem = asSystem === null || losesThought(asSystem) || !standsLast(asSystem, asUser);
  }

  const withTools = plain.includes(SHOWN.pastThought);
  profile.keepsThoughts = { ...profile.keepsThoughts, withTools };
  if (withTools || !switched?.includes(SHOWN.pastThought)) return;
  const switches = Object.entries(THOUGHT_SWITCHES);
  const prints = await Promise.all(switches.map(([name, value]) => print([], { [name]: value })));
  profile.thoughtSwitch = switches[prints.findIndex((one) => one?.includes(SHOWN.pastThought))]?.[0];
}

/** Whether the reminder follows all else, and is itself followed by the opening that a user's message gets. */
function standsLast(asSystem: string, asUser: string | null): boolean {
  const at = asSystem.lastIndexOf(SHOWN.reminder);
  if (asUser === null || [QUESTION.content, SHOWN.result].some((text) => at <= asSystem.lastIndexOf(text)))
    return false;
  // Muse's template lists all the tools again in each system message.
  if (asSystem.includes(SHOWN.description, at)) return false;
  const opening = asUser.split(SHOWN.reminder).at(-1) ?? "";
  return asSystem.trimEnd().endsWith(opening.trimEnd().slice(-OPENING_LENGTH));
}
