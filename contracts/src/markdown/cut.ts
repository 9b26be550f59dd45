import type { Passage } from './passage.ts'

/** From the best place to cut to the worst. Each matches the empty string at the cut. */
const LINE = /(?=\n)/g
const SENTENCE = /(?<=[.!?]["')]?)(?= )|(?<=[。！？])/g
const WORD = /(?=[ \t])/g

const graphemes = new Intl.Segmenter()

/** How often the search for a cut estimates before it falls back on halving. */
const ESTIMATES = 6

/**
 * Where to end the stretch of `passage` that starts at `from`, so that it fits the `room`. That is `from`
 * itself if nothing fits, or if the message is not `fresh` and a link or an emoji would have to be parted.
 */
export function findCut(
  passage: Passage,
  from: number,
  room: number,
  size: (written: string) => number,
  fresh: boolean,
): number {
  const { text } = passage
  const fill = (to: number) => size(passage.write(from, to)) / room
  const fits = (to: number) => fill(to) <= 1
  const most = furthest(from, Math.min(text.length, from + room), fill)
  if (most === text.length) return most

  const window = text.slice(from, most + 2)
  const half = (most - from) / 2
  // Escapes depend on what follows, so a shorter stretch is not certain to fit.
  const usable = (to: number) => to > from && to <= most && fits(to)
  for (const boundary of [LINE, SENTENCE, WORD]) {
    const cuts = [...window.matchAll(boundary)].filter(({ index }) => index >= half)
    const cut = cuts.findLast(
      ({ index }) => passage.outside(from + index) === from + index && usable(from + index),
    )
    if (cut) return from + cut.index
  }

  const url = /https?:\/\/\S*$/.exec(window.slice(window.search(/(?<!\S)\S*$/)))
  const before = Math.min(passage.outside(most), url ? from + window.length - url[0].length : most)
  if (before < most && usable(before)) return before
  if (before <= from && !fresh) return from

  const grapheme = from + (graphemes.segment(window).containing(most - from)?.index ?? 0)
  if (usable(grapheme)) return grapheme
  if (!fresh) return from
  // One grapheme can be longer than a message.
  let to = most
  while (to > from && ((text.codePointAt(to - 1) ?? 0) > 0xffff || !fits(to))) to--
  return to
}

/** The last offset up to `end` whose `fill` is at most 1. Each try writes a message, so few are made. */
function furthest(from: number, end: number, fill: (to: number) => number): number {
  let [low, high] = [from, end + 1]
  let guess = from + 256
  for (let tries = 0; high - low > 1; tries++) {
    const to = tries < ESTIMATES ? Math.max(low + 1, Math.min(high - 1, guess)) : (low + high) >> 1
    const share = fill(to)
    if (share <= 1) low = to
    else high = to
    guess = from + Math.floor((to - from) / share)
  }
  return low
}
