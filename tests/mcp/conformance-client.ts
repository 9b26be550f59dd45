/** What the conformance suite starts, with its server's URL: it calls each tool that it finds, and skips each question. */
import { openSource } from './opened.ts'

const source = await openSource({ suite: { url: process.argv.at(-1)?.replace('localhost', '127.0.0.1') } })
for (const name of await source.names()) {
  const tried = await source.call(name, { a: 2, b: 3 }, { ask: async () => 'skip' })
  if (tried.kind !== 'answered') throw new Error(JSON.stringify(tried))
}
await source.close()
const problem = source.alerts.get('mcpServers.suite')
if (problem) throw new Error(problem)
