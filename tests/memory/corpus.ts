/** Seeded facts in an invented language whose words are as unevenly common as real ones, and a plain BM25. */

const SYLLABLES = [...'bdfgkmnprtvz'].flatMap((first) => [...'aiou'].map((second) => first + second))
const ENDINGS = ['', '', 's', 'ed', 'ing']
const FILLERS = ['the', 'a', 'of', 'in', 'was', 'with', 'her', 'for']
const OPENINGS = ['What did the', 'When was her', 'Who is in the', 'Where is a']
const VOCABULARY = 30_000

export function generate(size: number, questionCount: number) {
  let state = 1
  const random = () => {
    state = (state * 48_271) % 2_147_483_647
    return state / 2_147_483_647
  }
  const below = (count: number) => Math.floor(random() * count)
  const pick = <T>(choices: T[]) => choices[below(choices.length)] as T
  /** Zipf's law, less the first ranks, which in a real language are stop words. */
  function someWord() {
    const rank = Math.floor(4 * (VOCABULARY / 4) ** random())
    return `${[1, 48, 48 ** 2].map((tx) => SYLLABLES[Math.floor(rank / tx) % 48]).join('')}rk`
  }
  const say = (words: string[]) =>
    words.map((word) => `${random() < 0.5 ? `${pick(FILLERS)} ` : ''}${word}${pick(ENDINGS)}`).join(' ')

  const facts = Array.from({ length: size }, () => Array.from({ length: 5 + below(15) }, someWord))
  const texts = facts.map((words) => `${say(words)}.`)
  /** Each has three words of its answer, in any form, and two of its own. */
  const questions = Array.from({ length: questionCount }, () => {
    const at = below(size)
    const words = [0, 1, 2].map(() => pick(facts[at] ?? []))
    return { text: `${pick(OPENINGS)} ${say([...words, someWord(), someWord()])}?`, answer: texts[at] ?? '' }
  })
  return { texts, questions }
}

export const plainWords = (text: string) => text.toLowerCase().match(/[a-z]+/g) ?? []

/** Okapi BM25 by the book, with k1 = 1.2 and b = 0.75. Of equals, the later text comes first. */
export function referenceSearch(texts: string[], split: (text: string) => string[]) {
  const documents = texts.map(split)
  const average = documents.reduce((sum, words) => sum + words.length, 0) / documents.length
  const holders = new Map<string, Map<number, number>>()
  for (const [at, words] of documents.entries()) {
    for (const word of words) {
      const counts = holders.get(word) ?? new Map<number, number>()
      holders.set(word, counts.set(at, (counts.get(at) ?? 0) + 1))
    }
  }
  return (question: string, limit: number) => {
    const scores = new Map<number, number>()
    for (const word of new Set(split(question))) {
      const counts = holders.get(word) ?? new Map<number, number>()
      const idf = Math.log(1 + (texts.length - counts.size + 0.5) / (counts.size + 0.5))
      for (const [at, count] of counts) {
        const norm = 1.2 * (0.25 + (0.75 * (documents[at]?.length ?? 0)) / average)
        scores.set(at, (scores.get(at) ?? 0) + (idf * count * 2.2) / (count + norm))
      }
    }
    const ranked = [...scores].sort(([a, first], [b, second]) => second - first || b - a)
    return ranked.slice(0, limit).map(([at]) => texts[at])
  }
}
