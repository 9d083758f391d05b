import { createHash } from "node:crypto";

/** Choices that depend on `seed` alone, so that any turn can be made again without those before it. */
export function randomFrom(seed) {
  let drawn = 0;
  const fraction = () => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    chance: (share) => fraction() < share,
    pick: (list) => list[between(0, list.length - 1)],
    several: (least, most, make) => Array.from({ length: between(least, most) }, make),
  };
}
