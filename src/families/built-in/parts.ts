// What the descriptions of several families are made of.
import type { TemplateRules, ThinkMarkers } from "../description.ts";

/** `<think>` with a line break after it, and a blank line after `</think>`. */
export const THINK: ThinkMarkers = { open: "<think>", close: "</think>", afterOpen: "\n", afterClose: "\n\n" };

/** `<think>` with no white space around it. */
export const TIGHT_THINK: ThinkMarkers = { ...THINK, afterOpen: "", afterClose: "" };

export function openedByTemplate(think: ThinkMarkers): ThinkMarkers {
  return { ...think, isOpenedByTemplate: true };
}

/** A thinking switch of one or more template variables that are true or false. */
export function switchNamed(...names: string[]): NonNullable<TemplateRules["thinkingSwitch"]> {
  const setTo = (value: boolean): Record<string, boolean> => Object.fromEntries(names.map((name) => [name, value]));
  return { off: setTo(false), on: setTo(true) };
}
