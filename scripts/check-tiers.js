/**
 * Part of `npm run lint`. It checks that the gateway's imports go only down its tiers, and that no files and no
 * concept folders form a circle. Imports of types count too. Its argument is the folder to check.
 */
import { readdirSync, readFileSync } from 'node:fs'
import { join, posix, sep } from 'node:path'

/** From the bottom up. */
const TIERS = ['access', 'core', 'features', 'server']
const ENTRY = 'index.ts'
const RELATIVE_IMPORT = /(?:from|import)\s*\(?\s*'(\.[^']*)'/g

const root = process.argv[2] ?? 'gateway/src'
const files = readdirSync(root, { recursive: true })
  .map((path) => path.replaceAll(sep, '/'))
  .filter((path) => path.endsWith('.ts') && !path.endsWith('.test.ts'))
  .sort()
const imports = files.flatMap((from) =>
  [...readFileSync(join(root, from), 'utf8').matchAll(RELATIVE_IMPORT)].map(([, path]) => ({
    from,
    to: posix.join(posix.dirname(from), path),
  })),
)

const tierOf = (file) => (file === ENTRY ? TIERS.length : TIERS.indexOf(file.split('/')[0]))
/** Such as `features/board`. A file that lies directly in its tier is a concept by itself. */
const conceptOf = (file) => file.split('/').slice(0, 2).join('/')

/** The imports that form the first circle among the groups that `groupOf` puts files in. */
function findCircle(groupOf) {
  const crossing = imports.filter(({ from, to }) => groupOf(from) !== groupOf(to))
  const cleared = new Set()
  function visit(group, path) {
    const start = path.findIndex(({ from }) => groupOf(from) === group)
    if (start >= 0) return path.slice(start)
    if (cleared.has(group)) return undefined
    for (const edge of crossing.filter(({ from }) => groupOf(from) === group)) {
      const circle = visit(groupOf(edge.to), [...path, edge])
      if (circle) return circle
    }
    cleared.add(group)
    return undefined
  }
  return files.reduce((found, file) => found ?? visit(groupOf(file), []), undefined)
}

function describeCircle(what, groupOf) {
  const steps = findCircle(groupOf)?.map(({ from, to }) => `\n  ${from} imports ${to}`)
  return steps
    ? [`These ${what} form a circle. Move the shared part down, or define a hook:${steps.join('')}`]
    : []
}

const problems = [
  ...files
    .filter((file) => tierOf(file) < 0)
    .map((file) => `${file} is in none of the tiers: ${TIERS.join(', ')}.`),
  ...imports
    .filter(({ from, to }) => tierOf(from) >= 0 && tierOf(to) > tierOf(from))
    .map(({ from, to }) => `${from} imports ${to}, which is in a higher tier.`),
  ...describeCircle('files', (file) => file),
  ...describeCircle('folders', conceptOf),
]
for (const problem of problems) console.error(problem)
if (problems.length > 0) process.exitCode = 1
