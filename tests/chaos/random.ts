import { createHash } from 'node:crypto'

/** Each name has a sequence of its own, so that timing does not change what a seed chooses. */
export function randomFor(seed: number, name: string) {
  let drawn = 0
  const next = () => createHash('sha1').update(`${seed} ${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32
  return {
    chance: (of: number) => next() < of,
    between: (least: number, most: number) => Math.round(least + next() * (most - least)),
    pick: <T>(choices: readonly T[]) => choices[Math.floor(next() * choices.length)],
  }
}

export type Random = ReturnType<typeof randomFor>
