/**
 * Text becomes terms here and not in Postgres, whose parser depends on its locale and splits no Chinese.
 * Terms are stored, so items that were written before a change to this file keep their old ones.
 */
import { stem } from 'porter2'
import { STOP_CHARACTERS, STOP_KANA, STOP_WORDS } from './stop-words.ts'

const LONGEST_TERM = 48
/** Of a long message, its start and its end are searched for, as a question stands before or after a paste. */
const QUERY_END_CHARACTERS = 2000
const QUERY_END_TERMS = 100

/** Scripts that put no space between words, or join particles to them. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar'].map(
  (script) => `\\p{sc=${script}}${script === 'Katakana' ? 'ー' : ''}`,
)
const LETTER = `(?:(?![${UNSPACED.join('')}])[\\p{L}\\p{N}\\p{M}])`
const RUN = new RegExp(
  `(${UNSPACED.map((script) => `[${script}]+`).join('|')})|${LETTER}+(?:'${LETTER}+)*`,
  'gu',
)
const CLITICS = /^(?:[cdjlmnst]|qu)'|'(?:s|d|m|ll|re|ve)$/g
const HAN = /\p{sc=Han}/u

/** Letters that Unicode does not take apart. */
const PLAIN: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ı: 'i',
  ς: 'σ',
  '’': "'",
}

/** Drops case, accents, Hebrew and Arabic vowel points, and what is invisible. */
function fold(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f]|[\u05b0-\u05bc]|[\u064b-\u0652]|\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/[ßæœøłđıς’]/g, (letter) => PLAIN[letter] ?? letter)
    .normalize('NFC')
}

function termsOfWord(written: string): string[] {
  const word = written.replace(CLITICS, '')
  if (STOP_WORDS.has(word)) return []
  const start = word.length > LONGEST_TERM ? [...word].slice(0, LONGEST_TERM).join('') : word
  return [/^[a-z]+$/.test(start) ? stem(start) : start]
}

/** Each pair of neighbours, and each character that can be a word by itself. */
function termsOfRun(run: string): string[] {
  const characters = [...run]
  const isWord = (character: string): boolean =>
    HAN.test(character) || (characters.length === 1 && !/\p{sc=Hiragana}/u.test(character))
  const pairs = characters.slice(1).map((character, at) => `${characters[at]}${character}`)
  return [...characters.filter(isWord), ...pairs].filter((term) =>
    [...term].some((character) => !STOP_CHARACTERS.has(character)),
  )
}

export function termsOf(text: string): string[] {
  return [...fold(text).replace(STOP_KANA, ' ').matchAll(RUN)].flatMap(([found, unspaced]) =>
    unspaced ? termsOfRun(found) : termsOfWord(found),
  )
}

export interface Query {
  text: string
  terms: string[]
}

/** Takes the same time for a text of any size. */
export function queryOf(whole: string): Query {
  const isLong = whole.length > 2 * QUERY_END_CHARACTERS
  const text = isLong
    ? `${whole.slice(0, QUERY_END_CHARACTERS)}\n${whole.slice(-QUERY_END_CHARACTERS)}`
    : whole
  const all = termsOf(text)
  const first = (terms: string[]): string[] => [...new Set(terms)].slice(0, QUERY_END_TERMS)
  return { text, terms: [...new Set([...first(all), ...first(all.toReversed())])] }
}
