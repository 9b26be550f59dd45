/** How long recall takes over 100,000 memories, and what it finds. docs/concepts/memory.md has the method. */
import { loadavg } from 'node:os'
import { openDatabase } from '@turnkeep/db'
import { termsOf } from '../gateway/src/features/search/terms.ts'
import { generate, referenceSearch } from '../tests/memory/corpus.ts'
import { configOf, load, recaller } from '../tests/memory/store.ts'
import { createDatabase, findPostgres, runSql, startPostgres } from '../tests/rig/postgres.ts'

const ITEMS = 100_000
const QUESTIONS = 200
const TOP = 10

const { texts, questions } = generate(ITEMS, QUESTIONS)

async function time(
  name: string,
  messages: string[],
  recall: (text: string) => Promise<unknown>,
): Promise<void> {
  const times: number[] = []
  for (const message of messages) {
    const began = performance.now()
    await recall(message)
    times.push(performance.now() - began)
  }
  times.sort((a, b) => a - b)
  const at = (share: number) => `${times[Math.ceil(share * times.length) - 1]?.toFixed(1)} ms`.padStart(12)
  console.log(name.padEnd(44) + at(0.5) + at(0.95))
}

async function score(name: string, search: (text: string) => unknown[] | Promise<unknown[]>): Promise<void> {
  let hits = 0
  for (const { text, answer } of questions) if ((await search(text)).includes(answer)) hits++
  console.log(name.padEnd(44) + `${hits} of ${QUESTIONS}`.padStart(12))
}

async function measure(url: string): Promise<void> {
  const database = await openDatabase({ url }, console.error)
  try {
    await load(database, 'helper', texts)
    const recall = recaller(database, configOf({ helper: { memory: { recall: TOP } }, empty: {} }))
    const asked = questions.map(({ text }) => text)
    const paste = (at: number) =>
      texts
        .slice(at * 100, at * 100 + 12_000)
        .join(' ')
        .slice(0, 1_000_000)

    console.log(`\nRecall over ${ITEMS} memories, at a load average of ${loadavg()[0]?.toFixed(1)}\n`)
    console.log(''.padEnd(44) + 'Median'.padStart(12) + 'p95'.padStart(12))
    await time('A question, straight after loading', asked, recall)
    await runSql(url, 'vacuum analyze turnkeep.items, turnkeep.terms, turnkeep.postings')
    await time('A question, after a vacuum', asked, recall)
    await time(
      'A message of 1 MB',
      Array.from({ length: 40 }, (_, at) => paste(at)),
      recall,
    )
    await time('A question to an agent with no memories', asked, (text) => recall(text, { agent: 'empty' }))

    console.log(`\nThe answer is among the first ${TOP}\n`)
    await score('Recall', async (text) => (await recall(text)).memories.map((memory) => memory.text))
    const exact = referenceSearch(texts, termsOf)
    await score('Exact BM25 over the same terms', (text) => exact(text, TOP))
  } finally {
    await database.close()
  }
}

if (findPostgres()) {
  const postgres = await startPostgres()
  // PostgreSQL is in a session of its own, which a Ctrl-C does not selection.
  const interrupt = () => postgres.remove().then(() => process.exit(130))
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt)
  await createDatabase(postgres.adminUrl).then(measure).finally(postgres.remove)
} else {
  console.log('PostgreSQL 15 or later is not installed, so recall is not measured.')
}
