import type { Passage } from './passage.ts'

/** From the best place to cut to the worst. Each matches the empty string at the cut. */
const LINE = /(?=\n)/g
const SENTENCE = /(?<=[.!?]["')]?)(?= )|(?<=[。！？])/g
const WORD = /(?=[ \t])/g

const graphemes = new Intl.Segmenter()

/**
 * Where to end the stretch of `passage` that starts at `from`, so that it `fits`. That is `from` itself
 * if nothing fits, or if the message is not `fresh` and a link would have to be parted.
 */
export function findCut(
  passage: Passage,
  from: number,
  fits: (to: number) => boolean,
  fresh: boolean,
): number {
  const { text } = passage
  const most = furthest(from, text.length, fits)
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
  // One grapheme can be longer than a message.
  let to = most
  while (to > from && ((text.codePointAt(to - 1) ?? 0) > 0xffff || !fits(to))) to--
  return to
}

/** Searches in growing steps, so that the work depends on the size of a message, not of the text. */
function furthest(from: number, end: number, fits: (to: number) => boolean): number {
  let low = from
  let high = Math.min(end, from + 256)
  while (fits(high)) {
    if (high === end) return end
    low = high
    high = Math.min(end, from + 2 * (high - from))
  }
  while (high - low > 1) {
    const middle = (low + high) >> 1
    if (fits(middle)) low = middle
    else high = middle
  }
  return low
}
