/**
 * Saves the round trip of a read whose answer seldom changes, such as a token's row. A transaction takes the answer
 * that the node last got, and its commit runs the read again and fails if the answer differs. So nothing is ever
 * committed on the word of this cache.
 */
import { LRUCache } from 'lru-cache'
import { NO_RESULT, type QueryResult, type Statement } from './engine.ts'
import type { Run } from './sql.ts'

const MAX_ANSWERS = 20_000
/** Measured by the rows' text. */
const MAX_CHARACTERS = 4_000_000

interface Answer {
  result: QueryResult
  /** Its rows, as PostgreSQL writes them. */
  text: string
}

const EMPTY: Answer = { result: NO_RESULT, text: '' }

export interface RememberedReads {
  /** Runs the read, and remembers its answer. */
  refresh(read: Statement, run: Run): Promise<QueryResult>
  /** The last answer, and a statement that fails its transaction unless the read still gives that. */
  assume(read: Statement): { result: QueryResult; check: Statement } | undefined
}

const keyOf = ({ text, values }: Statement): string => `${JSON.stringify(values)} ${text}`

export function rememberReads(): RememberedReads {
  const answers = new LRUCache<string, Answer>({
    max: MAX_ANSWERS,
    maxSize: MAX_CHARACTERS,
    sizeCalculation: ({ text }, key) => text.length + key.length,
  })
  return {
    async refresh(read, run) {
      if (read.isUsuallyEmpty) return run(read)
      const found = await run({
        ...read,
        text: `select *, answer::text as row_text from (${read.text}) as answer`,
      })
      const result = { ...found, rows: found.rows.map(({ rowText: _, ...row }) => row) }
      answers.set(keyOf(read), { result, text: found.rows.map(({ rowText }) => rowText).join('') })
      return result
    },
    assume(read) {
      const answer = read.isUsuallyEmpty ? EMPTY : answers.get(keyOf(read))
      if (!answer) return undefined
      const check =
        answer === EMPTY
          ? { text: `select turnkeep.conflict() from (${read.text}) as answer`, values: read.values }
          : {
              text: `select turnkeep.conflict() from (${read.text}) as answer
                having coalesce(string_agg(answer::text, ''), '') <> $${read.values.length + 1}`,
              values: [...read.values, answer.text],
            }
      return { result: answer.result, check: { ...check, isCheck: true } }
    },
  }
}
