/** How many characters at the end of `text` could be the start of one of the `markers`, and so must wait. */
export function partialMatchLength(text: string, markers: readonly string[]): number {
  let longest = 0;
  for (const marker of markers) {
    const first = marker.charAt(0);
    let at = text.indexOf(first, text.length - marker.length + 1);
    while (at >= 0 && !marker.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
    if (at >= 0) longest = Math.max(longest, text.length - at);
  }
  return longest;
}
