// Every way of telling the model of its loop that was tried on the tuning histories, in the order of trying.

const always = (note) => ({ first: note, firm: note });

const LOOP_DETECTED =
  "[Loop detected: the last {N} steps were all repeats. Still waiting for something to finish? Then check again. Otherwise think of a call that you have not tried yet, and make it now.]";

/** The proxy writes `must-differ`, after which the model moved on most often. */
export const NOTES = {
  "or-answer": always(
    "[Note: you have made this same call before and got the same result. The last {N} steps gave you nothing new. Unless you are waiting for something to change, do something different, or give your answer.]",
  ),
  "what-else": always(
    "You are repeating yourself: the same call gave the same result again. If you are waiting for something to finish, keep waiting. Otherwise, what else could you try? Make a different call now.",
  ),
  stop: {
    first:
      "[Same call, same result as before. Unless you are waiting for it to change, continue the task with a different tool or different arguments.]",
    firm: "STOP. You are stuck in a loop: {N} steps in a row only repeated earlier calls. First say in one sentence why they did not help and what you will try instead. Then make that new call. Repeat a call only if you are waiting for something.",
  },
  explain: {
    first:
      "You already made this call and got the same result. Say in one sentence what the result means and what the task needs next, then call the tool for that. Repeat the call only if you are waiting for a change.",
    firm: "Warning: this is not working. Your last {N} steps were repeats. Unless you are waiting for something, do NOT make any of those calls again. Use another tool or other arguments, or explain what blocks you.",
  },
  "another-way": {
    first:
      "[Same result as before. If you are waiting for it to change, check again. If not, try a different tool call that gets the task further.]",
    firm: "That is {N} repeats with nothing new, so this approach does not work. Please try another way now: call a different tool, or use different arguments. (If the task is to wait, you may check again.)",
  },
  "must-differ": {
    first:
      "[Repeated call, same result. Unless you are waiting for a change, your next tool call must be a different one.]",
    firm: LOOP_DETECTED,
  },
  "not-tried": {
    first:
      "[Same result as before. Still waiting for something to finish? Then check again. Otherwise think of a call that you have not tried yet, and make it now.]",
    firm: "[Loop detected: the last {N} steps were all repeats. Unless you are waiting for something to finish, do not make those calls again. Pick another tool or other arguments that help with the task, and call it now.]",
  },
  "next-step": {
    first:
      "[Nothing new: same call, same result. Next step: a tool call not tried yet, or the same one if waiting for a change.]",
    firm: LOOP_DETECTED,
  },
  "note-to-self": {
    first:
      "[Note to self: I repeated this call and got the same result. If I am waiting for a change, I will check again. Otherwise I will now make a call that I have not tried yet.]",
    firm: LOOP_DETECTED,
  },
};

/** No note, but the first words of the model's own turn. The proxy does not do this. */
export const OPENER =
  "I keep getting the same result. Unless I am waiting for a change, I need a different call. So next I will";
