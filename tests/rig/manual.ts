/** The project's Markdown pages, by their paths from the root, for the tests that check what the pages say. */
import { readdirSync } from 'node:fs'

/** Every page in docs/, however deep. */
export const manualPages = readdirSync('docs', { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.md'))
  .map((path) => `docs/${path}`)
  .sort()

export const examplePages = readdirSync('examples').map((name) => `examples/${name}/README.md`)
