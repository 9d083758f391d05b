import type { Engine } from "../engines/engine.ts";
import type { AdaptationName } from "../families/adaptation-names.ts";
import { type Amendment, type Format, formatFrom } from "../families/index.ts";
import type { ThinkingMode } from "../families/thinking.ts";
import type { ThoughtState } from "../markup/spellings.ts";
import type { Model } from "../origin/find-model.ts";
import type { PoolMember } from "../origin/member.ts";
import type { ModelSetting } from "../origin/origin.ts";

/**
 * What one origin does with one model, as samples have shown it. It is plain JSON, and has nothing of any client's.
 * A fact that is absent is unknown, and the proxy then does what is harmless whichever way it is.
 */
export interface Profile {
  /** The name of the model's format, or a description that was learned or that `MODELS` gives. */
  format: string | Amendment;
  /** The server's release. */
  version?: string;
  /** Whether the server renders a conversation for the proxy. */
  canRender?: boolean;
  hasToolParser?: boolean;
  hasReasoningParser?: boolean;
  /** The reasoning parser takes the model's past turns for the end of the thought, so a later thought stays in the content. */
  missesLaterThoughts?: boolean;
  /** With no tool parser: whether `tool_choice: "none"` takes the tools out of the prompt. */
  hidesToolsUnderNone?: boolean;
  /** Whether the chat route lets the model think before a forced call, and before a JSON answer. */
  thinksBefore?: { call?: boolean; answer?: boolean };
  /** How the template's prompt ends, by what a request says of thinking. */
  thought?: Partial<Record<ThinkingMode, ThoughtState>>;
  /** Whether a request that says nothing of thinking gets the prompt of one that turns it on, or that of one that turns it off. */
  thinksByDefault?: boolean;
  /** Whether the template prints the thoughts of earlier questions too, when it is not asked to. */
  keepsThoughts?: { withTools?: boolean; withoutTools?: boolean };
  /** The option, of `THOUGHT_SWITCHES`, that makes it print them. */
  thoughtSwitch?: string;
  /** Whether a system message after a tool's result is refused, lost or moved, costs thoughts, or opens no turn. */
  misplacesLateSystem?: boolean;
  /** Whether a user's message after a tool's result is refused, or costs the thoughts before it. */
  dropsThoughtsForUser?: boolean;
  /** What the template needs done to a conversation, beside what its family is known to need. */
  adaptations?: AdaptationName[];
  /** The markers of turns and roles that the template printed. */
  turnMarkers?: string[];
  /** The ids of the family's markers, where the tokenizer never makes a control token of text. Mistral's does not. */
  markerIds?: Record<string, number>;
}

/** One model at one origin. */
export interface Serving {
  profile: Profile;
  engine: Engine;
  setting: ModelSetting;
}

/** Gives turns their profiles. */
export interface ProfileSource {
  /** Never rejects: what could not be sampled is unknown. */
  profileOf(member: PoolMember, model: Model): Promise<Profile>;
  /** A refusal has contradicted the profile, so it is to be made anew. */
  doubt(member: PoolMember, model: Model): void;
}

/** For one request, which is about one model: each origin's profile is asked for once, and then stays the same. */
export function settled(source: ProfileSource): ProfileSource {
  const profiles = new Map<PoolMember, Promise<Profile>>();
  return {
    profileOf(member, model) {
      const profile = profiles.get(member) ?? source.profileOf(member, model);
      profiles.set(member, profile);
      return profile;
    },
    doubt: (member, model) => source.doubt(member, model),
  };
}

/** One profile for every origin, which no refusal has made anew. */
export function fixedProfile(profile: Profile): ProfileSource {
  return { profileOf: async () => profile, doubt: () => {} };
}

/** What is known of a model before any sample. */
export function blankProfile({ setting, format }: Model): Profile {
  return { format: setting.format ?? format.name };
}

export function formatOf({ format }: Profile): Format {
  return formatFrom(format);
}

/** How the prompt leaves the model. Where the template could not be seen, that is known only if nothing can change it. */
export function thoughtIn(profile: Profile, mode: ThinkingMode): ThoughtState | undefined {
  const { think, template } = formatOf(profile);
  const isAsUsual = mode === "on" || !template.thinkingSwitch;
  return profile.thought?.[mode] ?? (think?.isOpenedByTemplate && isAsUsual ? "open" : undefined);
}
