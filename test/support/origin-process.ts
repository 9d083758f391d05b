// A scripted origin in a process of its own, for tests that kill one. It tells a story that depends on the user's message.
import { startScriptedOrigin } from "../../src/cli/scripted/origin.ts";
import { storyFor } from "./story.ts";
import { restOf } from "./writer.ts";

const { url } = await startScriptedOrigin({
  script({ prompt }) {
    const topic = /<\|start\|>user<\|message\|>(.*?)<\|end\|>/.exec(prompt)[1];
    process.send({ topic });
    // The origin that is to be killed goes quiet in mid-answer, so that its streams are certain to be open.
    const fault = process.argv.includes("--stall") ? { after: 60, kind: "stall" } : undefined;
    return { text: restOf(storyFor(topic).output, prompt), delay: 2, fault };
  },
});
process.send({ url });
process.once("disconnect", () => process.exit());
