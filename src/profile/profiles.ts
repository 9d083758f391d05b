// Where profiles are kept: in the isolate, and in the store, so that a new isolate need not sample again.
import type { Model } from "../origin/find-model.ts";
import type { PoolMember } from "../origin/member.ts";
import type { WaitUntil } from "../origin/pool.ts";
import type { Store } from "../turn/store.ts";
import { withinTime } from "../turn/within-time.ts";
import { buildProfile, needsNoSamples } from "./build-profile.ts";
import { blankProfile, type Profile, type ProfileSource } from "./profile.ts";

/** A server may be started again with other flags and list the same models, so a profile is soon made anew. */
const FRESH_MS = 10 * 60_000;
/** Up to this age, it still serves turns while that is being done. */
export const PROFILE_TTL_SECONDS = 3600;
/** How long after sampling began a turn still waits for it. */
const WAIT_MS = 8000;
/** The runtime ends work that outlasts its request by 30 s, and the promise of it then never settles. */
const LAPSE_MS = 60_000;
/** After a sample has failed, the wait before the next try doubles from the first of these up to the second. */
const RETRY_MS = { first: 250, most: 60_000 };
/** Raise this when a fact changes its meaning. Older records are then never read, and expire. */
const RECORD_VERSION = 3;

interface Made {
  profile: Profile;
  at: number;
  /** Every sample was answered. Only such a profile is stored. */
  isComplete: boolean;
}

/** One origin's profile for one model, as this isolate has it. */
class Slot {
  made: Made | undefined;
  /** Profiles made before this time have been contradicted. */
  doubtedAt = Number.NEGATIVE_INFINITY;
  failures = 0;
  retryAt = 0;
  /** The last sampling took so long that no turn is to wait for the next. */
  isSlow = false;
  making: { since: number; draft: Profile; done: Promise<void> } | undefined;
}

const slots = new WeakMap<PoolMember, Map<string, Slot>>();

/** The profiles, as one request reaches them. */
export class Profiles implements ProfileSource {
  readonly #waitUntil: WaitUntil;
  readonly #store: Store | undefined;

  constructor(waitUntil: WaitUntil, store?: Store) {
    this.#waitUntil = waitUntil;
    this.#store = store;
  }

  async profileOf(member: PoolMember, model: Model): Promise<Profile> {
    if (needsNoSamples(model)) return blankProfile(model);
    const slot = slotOf(member, model);
    const { made } = slot;
    const isValid = made !== undefined && holds(made, slot, member);
    if (isValid && Date.now() < (slot.failures ? slot.retryAt : made.at + FRESH_MS)) return made.profile;

    const making =
      slot.making && Date.now() - slot.making.since < LAPSE_MS ? slot.making : this.#make(slot, member, model);
    if (isValid && (made.isComplete || slot.isSlow)) return made.profile;
    const leftMs = making.since + WAIT_MS - Date.now();
    // The timer also keeps the runtime from taking a request that waits on another request's fetch for hung.
    if (leftMs > 0) await withinTime(making.done, leftMs, () => {}).catch(() => {});
    return slot.making !== making && slot.made
      ? slot.made.profile
      : { ...made?.profile, ...structuredClone(making.draft) };
  }

  doubt(member: PoolMember, model: Model): void {
    const slot = slotOf(member, model);
    // A refusal may only quote its client, who must not be able to keep the origin busy with samples.
    if (slot.made && Date.now() - slot.doubtedAt > RETRY_MS.most) slot.doubtedAt = Date.now();
  }

  /** The profile that a turn would get now, if one has been made. This sends no sample. */
  async peek(member: PoolMember, model: Model): Promise<Profile | undefined> {
    if (needsNoSamples(model)) return blankProfile(model);
    return (slotOf(member, model).made ?? (await this.#stored(recordIdOf(member, model))))?.profile;
  }

  async #stored(id: string): Promise<Made | undefined> {
    const records = await this.#store?.read([id]).catch(() => undefined);
    return records?.get(id)?.value as Made | undefined;
  }

  #make(slot: Slot, member: PoolMember, model: Model): NonNullable<Slot["making"]> {
    const draft = blankProfile(model);
    const done = this.#readOrSample(slot, member, model, draft).finally(() => {
      slot.making = undefined;
    });
    slot.making = { since: Date.now(), draft, done };
    this.#waitUntil(done);
    return slot.making;
  }

  async #readOrSample(slot: Slot, member: PoolMember, model: Model, draft: Profile): Promise<void> {
    const id = recordIdOf(member, model);
    const stored = await this.#stored(id);
    if (stored && holds(stored, slot, member) && stored.at > (slot.made?.isComplete ? slot.made.at : 0)) {
      // If it is no longer fresh, the next turn has it made anew.
      Object.assign(slot, { made: stored, failures: 0 });
      return;
    }

    const began = Date.now();
    const isComplete = await buildProfile(member.client, model, draft);
    const made = { profile: draft, at: Date.now(), isComplete };
    // A server that is busy or failing now is still the one that answered before.
    if (isComplete || !slot.made?.isComplete || !holds(slot.made, slot, member)) slot.made = made;
    slot.isSlow = made.at - began > WAIT_MS;
    // A server that is too busy for its samples is not soon given more.
    const backOffMs = Math.min(RETRY_MS.most, RETRY_MS.first * (2 ** slot.failures - 1));
    slot.retryAt = made.at + (slot.isSlow && slot.failures ? FRESH_MS : backOffMs);
    slot.failures = isComplete ? 0 : slot.failures + 1;
    if (isComplete && this.#store) this.#waitUntil(this.#store.replace({ id, value: made }).catch(() => {}));
  }
}

/** Whether a profile can still be of this server as it runs now. */
function holds({ profile, at }: Made, { doubtedAt }: Slot, { client, downAt, listError }: PoolMember): boolean {
  const isSameRelease = !client.version || !profile.version || client.version === profile.version;
  const isSameRun = listError !== undefined || at >= downAt;
  return isSameRelease && isSameRun && at >= doubtedAt && Date.now() - at < 1000 * PROFILE_TTL_SECONDS;
}

/** All that samples depend on, beside the server itself. */
function keyOf(member: PoolMember, model: Model): string {
  return JSON.stringify([member.engine.name, member.listed(model), model.format.name, model.setting.format]);
}

function recordIdOf(member: PoolMember, model: Model): string {
  return `profile/${RECORD_VERSION}/${member.client.identity}/${keyOf(member, model)}`;
}

function slotOf(member: PoolMember, model: Model): Slot {
  const ofMember = slots.get(member) ?? new Map<string, Slot>();
  slots.set(member, ofMember);
  const key = keyOf(member, model);
  const slot = ofMember.get(key) ?? new Slot();
  ofMember.set(key, slot);
  return slot;
}
