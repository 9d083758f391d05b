// What a sample may hold, by what the profile shows so far.
import type { AdaptationName } from "../families/adaptation-names.ts";
import { type ThinkingFields, type ThinkingMode, thinkingFields } from "../families/thinking.ts";
import type { EffortLevel } from "../turn/effort.ts";
import type { JsonObject } from "../turn/turn.ts";
import { formatOf, type Profile } from "./profile.ts";
import { SYSTEM, thought } from "./samples.ts";

const EFFORTS = { default: undefined, on: "medium", off: "none" } as const;

export function needs(profile: Profile, adaptation: AdaptationName): boolean {
  return [...(formatOf(profile).template.adaptations ?? []), ...(profile.adaptations ?? [])].includes(adaptation);
}

/** The leading system message, unless the template takes none. */
export function instructionsFor(profile: Profile): JsonObject[] {
  return needs(profile, "no-system") ? [] : [SYSTEM];
}

/** The fields of a past thought, unless the server refuses them. */
export function thoughtFor(profile: Profile, text: string): JsonObject {
  return needs(profile, "no-reasoning-field") ? {} : thought(text);
}

export function thinkingIn(
  profile: Profile,
  mode: ThinkingMode,
  given: { effort?: EffortLevel; options?: JsonObject } = {},
): ThinkingFields {
  const thinking = { effort: EFFORTS[mode], isAsked: false, options: undefined, ...given };
  const fields = thinkingFields(thinking, formatOf(profile).template);
  // Where there is no scale, `none` goes out as `low`, which a server may take for turning thinking on.
  const effort = mode === "off" && fields.reasoning_effort !== "none" ? undefined : fields.reasoning_effort;
  const takesOptions = !needs(profile, "no-template-options");
  return { reasoning_effort: effort, chat_template_kwargs: takesOptions ? fields.chat_template_kwargs : undefined };
}
