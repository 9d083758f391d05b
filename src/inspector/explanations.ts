import { isRescue } from "../traffic/result.ts";
import type { RepairName } from "../turn/repairs.ts";
import type { Explanation } from "./inspection.ts";

const EXPLANATIONS: Record<RepairName, string> = {
  call_token_missing: "The origin stopped inside a call without showing <|call|>. The call was taken as ended.",
  malformed_header: "The header breaks Harmony's form. Its channel and recipient were read from what is there.",
  constrain_as_recipient: "The tool's name follows <|constrain|> instead of to=. It was read as the recipient.",
  call_channel: "The call is not on the commentary channel. It was read as a call all the same.",
  unchanneled_text: "The message names no channel that is meant for the user. It was filed as reasoning.",
  stray_text: "Text stands between two messages, in neither of them. It was left out.",
  stray_token: "A control token stands where it means nothing. It was left out.",
  text_after_end: "The model wrote on after its turn had ended. The rest was left out.",
  tool_name: "The tool's name is not as declared, and exactly one tool fits it. The declared name was used.",
  argument_syntax: "The arguments are not a plain JSON object. Their syntax was mended, and no value was changed.",
  call_cut: "The token limit cut a call short. It was not delivered.",
  call_dropped: "A call was left out: it is faulty, not allowed, or a second one where parallel calls are off.",
  schema_mismatch: "The JSON breaks its schema. The schema is not strict, so the JSON was delivered as written.",
  schema_unchecked: "The schema is strict, but some of it could not be checked. The JSON was delivered all the same.",
  wrapped_arguments:
    "The arguments stand one level too deep, under a key that the tool does not have. They were unwrapped.",
  argument_type: "A value is a string that holds exactly the JSON that the schema asks for. The quotes were taken off.",
  null_argument: "An optional argument is null, which its schema does not allow. It was left out.",
  invisible_characters: "A run of invisible characters was removed from the answer.",
  think_tags: "Think tags were left in the content. They were removed, and their text was filed as reasoning.",
  leaked_call: "A call was left in the text as markup. It was lifted out and read as a call.",
  leaked_harmony: "Harmony tokens were left in the content. It was read with the Harmony parser.",
  forced_json: "The JSON of a forced call or answer was filed in the wrong field. It was moved to the right one.",
  text_around_json: "The answer must be JSON alone, so the text around it was left out.",
  empty_turn: "The turn ended with neither an answer nor a call. The model is asked to go on.",
  unknown_tool: "The model called a tool that does not exist. It is told so, and asked to go on.",
  tool_choice: "The model did not do as tool_choice demands. It is asked again, with the choice forced.",
  invalid_arguments: "The arguments are not JSON or break the tool's schema. They are asked for again under a grammar.",
  response_format: "The answer must be JSON, so it is asked for under the format's grammar.",
  filler: "The answer decayed into filler, none of which was sent. The model gets one chance to go on from before it.",
  reasoning_loop: "The reasoning went round in a loop. It is closed, and the model is asked to move on.",
  reasoning_budget: "The reasoning passed its budget. It is closed, and the model is asked to move on.",
  repeated_calls: "The model wrote the same calls over and over. It was stopped, and each is delivered once.",
  repeated_turns: "The last steps only repeated earlier calls, with the same results. The prompt tells the model so.",
  announced_call: "The model said what it would do next, and ended its turn. It may go on once, with free choice.",
  missing_recipient: "The model wrote a call's JSON and named no tool. It is asked for the call.",
  argument_decay: "An argument has a few characters of filler that the prompt lacks. The call is asked for once more.",
  failover: "The origin failed. The turn goes on from the last good text, on another origin if there is one.",
};

/** What a repair's name means, in one line. */
export function explain(name: RepairName): Explanation {
  return { isRescue: isRescue(name), text: EXPLANATIONS[name] };
}
