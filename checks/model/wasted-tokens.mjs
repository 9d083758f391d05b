// Counts the sampled tokens that did the client no good: those that are not in its turn, and those sampled again.

const squeeze = (bytes) => bytes.toString("latin1").replace(/[ \t\r\n]/g, "");

/** The turn as this model would write it in one go. */
function spell({ reasoning, content, calls }) {
  const written = calls.map((call) => `<tool_call>{"name":"${call.name}","arguments":${call.arguments}}</tool_call>`);
  return `<think>${reasoning}</think>${content}${written.join("")}<|im_end|>`;
}

/** Spacing is not compared, so one token of white space goes with the token before it. Any more of them are waste. */
function piecesOf(tokens) {
  const pieces = [];
  for (const text of tokens.map(squeeze)) {
    if (text) pieces.push({ text, tokens: 1 });
    else if (pieces.length) pieces.at(-1).tokens = 2;
  }
  return pieces;
}

/**
 * Lays tokens over the turn, in order, so that they cover as much of it as they can. Those left over were wasted.
 * @param tokens The bytes of each token that the origin sampled for the turn, in all its generations.
 * @param turn What the client got. A turn that ends in an error is of no use at all.
 */
export function wastedTokens(tokens, turn) {
  if (turn.error || !turn.finish) return tokens.length;
  const target = squeeze(Buffer.from(spell(turn)));
  // For each length of the target's beginning, the best score so far: bytes covered first, and then tokens used.
  const byteScore = tokens.length + 1;
  let best = new Float64Array(target.length + 1);
  for (const { text, tokens: count } of piecesOf(tokens)) {
    const next = best.slice();
    for (let end = text.length; end <= target.length; end++) {
      const start = end - text.length;
      const laid = target.startsWith(text, start) ? best[start] + text.length * byteScore + count : 0;
      next[end] = Math.max(next[end], next[end - 1], laid);
    }
    best = next;
  }
  return tokens.length - (best[target.length] % byteScore);
}
