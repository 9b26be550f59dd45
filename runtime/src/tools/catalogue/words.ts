/** Runs of the scripts that put no spaces between words, and runs of any other letters and digits. */
const WORD =
  /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]+)|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}\p{N}])+/gu

const pairsOf = (run: string[]): string[] =>
  run.length === 1 ? run : run.slice(1).map((next, at) => run[at] + next)

/** In lower case. `listAPIKeys` and `list_api_keys` both have three, and text without spaces gives each pair of characters. */
export function wordsOf(text: string): string[] {
  const spaced = text.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, ' ').toLowerCase()
  return [...spaced.matchAll(WORD)].flatMap(([word, unspaced]) => (unspaced ? pairsOf([...word]) : word))
}
