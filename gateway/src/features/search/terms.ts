/**
 * Splits text into search terms. Postgres is not used for this, because its parser depends on the locale and does not
 * split Chinese. Terms are stored, so items that were written before a change to this file keep their old terms.
 */
import { stem } from 'porter2'
import { STOP_CHARACTERS, STOP_KANA, STOP_WORDS } from './stop-words.ts'

const MAX_TERM_CHARACTERS = 48
/**
 * Only the start and the end of a long message are searched for, because a question usually comes before or after
 * pasted text. These limits apply to each end.
 */
const MAX_QUERY_END_CHARACTERS = 2000
const MAX_QUERY_END_TERMS = 100

/** Scripts that put no space between words, or join particles to them. */
const UNSPACED_SCRIPTS = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar'].map(
  (script) => `\\p{sc=${script}}${script === 'Katakana' ? 'ー' : ''}`,
)
const LETTER = `(?:(?![${UNSPACED_SCRIPTS.join('')}])[\\p{L}\\p{N}\\p{M}])`
/** Matches a run of characters in one unspaced script (captured), or one word of any other script. */
const RUN_OR_WORD = new RegExp(
  `(${UNSPACED_SCRIPTS.map((script) => `[${script}]+`).join('|')})|${LETTER}+(?:'${LETTER}+)*`,
  'gu',
)
/** Such as the French `l'` and the English `'s`. */
const CLITICS = /^(?:[cdjlmnst]|qu)'|'(?:s|d|m|ll|re|ve)$/g
const HAN = /\p{sc=Han}/u

/** Replacements for the characters that Unicode normalisation does not reduce to plain letters. */
const PLAIN_LETTERS: Record<string, string> = {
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
    .replace(/[ßæœøłđıς’]/g, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .normalize('NFC')
}

function termsOfWord(written: string): string[] {
  const word = written.replace(CLITICS, '')
  if (STOP_WORDS.has(word)) return []
  const start = word.length > MAX_TERM_CHARACTERS ? [...word].slice(0, MAX_TERM_CHARACTERS).join('') : word
  return [/^[a-z]+$/.test(start) ? stem(start) : start]
}

/** For unspaced scripts: each pair of adjacent characters, and each character that can be a word by itself. */
function termsOfUnspacedRun(run: string): string[] {
  const characters = [...run]
  const isWord = (character: string): boolean =>
    HAN.test(character) || (characters.length === 1 && !/\p{sc=Hiragana}/u.test(character))
  const pairs = characters.slice(1).map((character, at) => `${characters[at]}${character}`)
  return [...characters.filter(isWord), ...pairs].filter((term) =>
    [...term].some((character) => !STOP_CHARACTERS.has(character)),
  )
}

export function termsOf(text: string): string[] {
  return [...fold(text).replace(STOP_KANA, ' ').matchAll(RUN_OR_WORD)].flatMap(([found, unspaced]) =>
    unspaced ? termsOfUnspacedRun(found) : termsOfWord(found),
  )
}

export interface Query {
  text: string
  terms: string[]
}

/** The text to embed and the terms to look up. The work is bounded, however long the message is. */
export function queryOf(message: string): Query {
  const isLong = message.length > 2 * MAX_QUERY_END_CHARACTERS
  const text = isLong
    ? `${message.slice(0, MAX_QUERY_END_CHARACTERS)}\n${message.slice(-MAX_QUERY_END_CHARACTERS)}`
    : message
  const all = termsOf(text)
  const first = (terms: string[]): string[] => [...new Set(terms)].slice(0, MAX_QUERY_END_TERMS)
  return { text, terms: [...new Set([...first(all), ...first(all.toReversed())])] }
}
