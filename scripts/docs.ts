// Rewrites the parts of the docs that are made from the code. `npm run docs` runs it, and then the formatter.
import { readFileSync, writeFileSync } from 'node:fs'
import { everyone, operationNames, operations } from '@turnkeep/contracts'

const file = new URL('../docs/api.md', import.meta.url)
const OPERATION_ROWS = /(^\| `[\w.]+` +\| `[A-Z]+ \/.*\n)+/m

const rows = operationNames.map((name) => {
  const { method, path, roles, summary } = operations[name]
  const who = roles.length === everyone.length ? 'all' : roles.join(', ')
  return `| \`${name}\` | \`${method} ${path}\` | ${who} | ${summary} |\n`
})
writeFileSync(
  file,
  readFileSync(file, 'utf8').replace(OPERATION_ROWS, () => rows.join('')),
)
