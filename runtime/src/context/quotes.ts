/**
 * Finds where a text repeats a memory or a passage word for word, whatever the case, spacing and punctuation. The work
 * is proportional to the length of the texts.
 */
import type { Copy } from '@turnkeep/contracts'

/**
 * A run of words is a quote from this many bytes on. Fewer would match common phrases, and a passage has far more of
 * those than a memory.
 */
const MIN_QUOTE_BYTES: Record<Copy['kind'], number> = { memory: 20, passage: 48 }
const MIN_QUOTE_WORDS = 3
/** A copy that is too short to have such a run is quoted only whole, and only if it has this many bytes. */
const MIN_WHOLE_BYTES = 10
/** A search runs on the main thread, and a child's report can have megabytes. */
const MAX_SEARCHED_CHARS = 500_000

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}`
/** A line break that JSON has escaped, one character of a script that has no spaces, or a word. */
const TOKEN = new RegExp(
  String.raw`\\[nrt]|([${UNSPACED}]|(?:[^\P{Alphabetic}${UNSPACED}]|\p{N}){1,64})`,
  'gu',
)

interface Word {
  /** The same number for the same word, in any case. */
  id: number
  bytes: number
  start: number
  end: number
}

/** The offsets of a part of a text. */
export type Range = [start: number, end: number]

/** FNV-1a. Numbers are used for words and phrases because joining strings takes three times as long. */
function idOfWord(word: string): number {
  let hash = 0x811c9dc5
  for (let index = 0; index < word.length; index++)
    hash = Math.imul(hash ^ word.charCodeAt(index), 0x01000193)
  return hash >> 2
}

function wordsOf(text: string): Word[] {
  const words: Word[] = []
  for (const { 1: word, index: start } of text.matchAll(TOKEN))
    if (word)
      words.push({
        id: idOfWord(word.toLowerCase()),
        bytes: Buffer.byteLength(word),
        start,
        end: start + word.length,
      })
  return words
}

/** How many words the shortest quote from `first` on has. Undefined if the text ends too soon. */
function lengthOfQuote(words: readonly Word[], first: number, minBytes: number): number | undefined {
  let bytes = 0
  for (let length = 1; first + length <= words.length; length++) {
    bytes += words[first + length - 1]?.bytes ?? 0
    if (bytes >= minBytes && length >= MIN_QUOTE_WORDS) return length
  }
  return undefined
}

/** A hash of 53 bits. Two phrases that share one would only make a few more words withheld. */
function phraseAt(words: readonly Word[], first: number, length: number): number {
  let [high, low] = [length, length]
  for (let index = first; index < first + length; index++) {
    const id = words[index]?.id ?? 0
    high = Math.imul(high ^ id, 0x9e3779b1) ^ (high >>> 15)
    low = Math.imul(low + id, 0x85ebca6b) ^ (low >>> 13)
  }
  return (high >>> 0) * 2 ** 21 + (low >>> 11)
}

/** Calls `found` for each run of `words` that is a quote, with the copies that it is from. */
type QuoteSearch = (
  words: readonly Word[],
  found: (first: number, length: number, from: Copy[]) => void,
) => void

function indexQuotes(copies: readonly Copy[]): QuoteSearch {
  const sources = new Map<number, Copy[]>()
  /** By their first word, the lengths of the phrases in `sources`. */
  const lengths = new Map<number, number[]>()
  function addOnce<T>(lists: Map<number, T[]>, key: number, value: T): void {
    const list = lists.get(key)
    if (!list) lists.set(key, [value])
    else if (list.lastIndexOf(value) < 0) list.push(value)
  }
  function add(copy: Copy, words: readonly Word[], first: number, length: number): void {
    addOnce(sources, phraseAt(words, first, length), copy)
    addOnce(lengths, words[first]?.id ?? 0, length)
  }

  for (const copy of new Map(copies.map((each) => [`${each.id} ${each.text.length}`, each])).values()) {
    const words = wordsOf(copy.text)
    const lengthFrom = (first: number): number | undefined =>
      lengthOfQuote(words, first, MIN_QUOTE_BYTES[copy.kind])
    if (lengthFrom(0) === undefined && Buffer.byteLength(copy.text) >= MIN_WHOLE_BYTES)
      add(copy, words, 0, words.length)
    for (let first = 0, length = lengthFrom(0); length !== undefined; length = lengthFrom(++first)) {
      add(copy, words, first, length)
      // The last words may be too few to begin a quote of their own, so each prolongs the last quote.
      if (lengthFrom(first + 1) === undefined)
        while (first + length < words.length) add(copy, words, first, ++length)
    }
  }

  return (words, found) => {
    for (const [first, { id }] of words.entries())
      for (const length of lengths.get(id) ?? []) {
        const from = first + length <= words.length && sources.get(phraseAt(words, first, length))
        if (from) found(first, length, from)
      }
  }
}

/** The copies that any of `texts` quotes, each once. Texts that would take too long to search count as quoting all. */
export function copiesQuotedIn(texts: readonly string[], copies: readonly Copy[]): Copy[] {
  if (copies.length === 0) return []
  if (texts.reduce((sum, { length }) => sum + length, 0) > MAX_SEARCHED_CHARS)
    return [...new Map(copies.map((copy) => [copy.id, copy])).values()]
  const [search, quoted] = [indexQuotes(copies), new Map<string, Copy>()]
  for (const text of texts)
    search(wordsOf(text), (_first, _length, from) => {
      for (const copy of from) quoted.set(copy.id, copy)
    })
  return [...quoted.values()]
}

/**
 * Gives a function that finds the quotes of `withheld` in a text, in order. Words that are also part of a quote of
 * `kept` do not count, since a corrected memory mostly repeats the one that it replaced.
 */
export function quoteFinder(withheld: readonly Copy[], kept: readonly Copy[]): (text: string) => Range[] {
  let searchWithheld: QuoteSearch | undefined
  let searchKept: QuoteSearch | undefined
  return (text) => {
    if (withheld.length === 0) return []
    const words = wordsOf(text)
    const isQuoted = new Uint8Array(words.length)
    searchWithheld ??= indexQuotes(withheld)
    searchWithheld(words, (first, length) => isQuoted.fill(1, first, first + length))
    if (!isQuoted.includes(1)) return []
    searchKept ??= indexQuotes(kept)
    searchKept(words, (first, length) => isQuoted.fill(0, first, first + length))

    const ranges: Range[] = []
    for (const [index, { start, end }] of words.entries()) {
      if (!isQuoted[index]) continue
      const open = isQuoted[index - 1] ? ranges.at(-1) : undefined
      if (open) open[1] = end
      else ranges.push([start, end])
    }
    return ranges
  }
}

/** The part of `text` that is `within`, with `marker` in place of each of `ranges`. */
export function replaceRanges(
  text: string,
  ranges: readonly Range[],
  marker: string,
  [from, to]: Range = [0, text.length],
): string {
  let [result, position] = ['', from]
  for (const [start, end] of ranges) {
    if (end <= from || start >= to) continue
    result += text.slice(position, Math.max(position, start)) + marker
    position = Math.min(end, to)
  }
  return result + text.slice(position, to)
}
