/** A play that writes these tokens as vLLM does when it is asked for log probabilities, on either route. */
export function withLogprobs(tokens) {
  const entry = (token, logprob) => ({ token, logprob, bytes: [...Buffer.from(token)] });
  const onChat = (token) => ({
    delta: { content: token },
    logprobs: { content: [{ ...entry(token, -0.5), top_logprobs: [entry(token, -0.5), entry("Maybe", -2)] }] },
  });
  const onRaw = (token) => ({
    text: token,
    logprobs: { tokens: [token], token_logprobs: [-0.5], top_logprobs: [{ [token]: -0.5, Maybe: -2 }] },
  });
  return ({ body }) => ({
    async stream(response) {
      for (const [at, token] of tokens.entries()) {
        const finish_reason = at === tokens.length - 1 ? "stop" : null;
        const choice = { index: 0, ...(body.messages ? onChat : onRaw)(token), finish_reason };
        response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
      }
      response.end("data: [DONE]\n\n");
    },
  });
}

/** What gpt-oss writes to think "Hm" and answer "Yes indeed". */
export const HARMONY_TOKENS =
  "<|channel|>,analysis,<|message|>,Hm,<|end|>,<|start|>,assistant,<|channel|>,final,<|message|>,Yes, indeed,<|return|>".split(
    ",",
  );
