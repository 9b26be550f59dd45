/** Finds where to cut a block that does not fit in one message. */
import type { Passage } from './passage.ts'

/** From the best place to cut to the worst. Each matches the empty string at the cut. */
const LINE = /(?=\n)/g
const SENTENCE = /(?<=[.!?]["')]?)(?= )|(?<=[。！？])/g
const WORD = /(?=[ \t])/g

const graphemes = new Intl.Segmenter()

/** How often the search for a cut estimates before it falls back on halving. */
const MAX_ESTIMATES = 6

/**
 * Where to end the part of `passage` that starts at `from`, so that it fits in `room`. Returns `from` if nothing fits.
 * It also does so if the cut would split a link or an emoji and the message already has text, since the next message
 * may have room.
 */
export function findCut(
  passage: Passage,
  from: number,
  room: number,
  size: (written: string) => number,
  isMessageEmpty: boolean,
): number {
  const { text } = passage
  const fill = (to: number) => size(passage.write(from, to)) / room
  const fits = (to: number) => fill(to) <= 1
  const maxEnd = lastFittingOffset(from, Math.min(text.length, from + room), fill)
  if (maxEnd === text.length) return maxEnd

  const window = text.slice(from, maxEnd + 2)
  const half = (maxEnd - from) / 2
  // Escapes depend on what follows, so a shorter stretch is not certain to fit.
  const usable = (to: number) => to > from && to <= maxEnd && fits(to)
  for (const boundary of [LINE, SENTENCE, WORD]) {
    const cuts = [...window.matchAll(boundary)].filter(({ index }) => index >= half)
    const cut = cuts.findLast(
      ({ index }) => passage.cutBefore(from + index) === from + index && usable(from + index),
    )
    if (cut) return from + cut.index
  }

  const url = /https?:\/\/\S*$/.exec(window.slice(window.search(/(?<!\S)\S*$/)))
  const before = Math.min(passage.cutBefore(maxEnd), url ? from + window.length - url[0].length : maxEnd)
  if (before < maxEnd && usable(before)) return before
  if (before <= from && !isMessageEmpty) return from

  const grapheme = from + (graphemes.segment(window).containing(maxEnd - from)?.index ?? 0)
  if (usable(grapheme)) return grapheme
  if (!isMessageEmpty) return from
  // One grapheme can be longer than a message.
  let to = maxEnd
  while (to > from && ((text.codePointAt(to - 1) ?? 0) > 0xffff || !fits(to))) to--
  return to
}

/** The last offset up to `end` whose `fill` is at most 1. Each probe renders a message, so this makes few of them. */
function lastFittingOffset(from: number, end: number, fill: (to: number) => number): number {
  let [low, high] = [from, end + 1]
  let guess = from + 256
  for (let tries = 0; high - low > 1; tries++) {
    const to = tries < MAX_ESTIMATES ? Math.max(low + 1, Math.min(high - 1, guess)) : (low + high) >> 1
    const share = fill(to)
    if (share <= 1) low = to
    else high = to
    guess = from + Math.floor((to - from) / share)
  }
  return low
}
