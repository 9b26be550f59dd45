/** A copy of the build with one safeguard taken out, to show that the checker notices. */
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('../..', import.meta.url))

const breakages: Record<'version' | 'fence' | 'attempt' | 'stop' | 'dedupe', [RegExp, string][]> = {
  // A write no longer depends on the state that it was decided from. It still takes the conversation's lock.
  version: [[/where version is distinct from \(/, 'where null is not distinct from (']],
  // It has three parts: the turn is an open one, this attempt holds it, and an ended turn is not settled.
  fence: [
    [
      /(\w+)\) => \{\s+const \[(\w+)\] = \w+\.before\.open;/,
      '$1) => { return lockTurn($1.db, owner).then((turn) => arguments[2]($1, turn)); const $2 = undefined;',
    ],
    [/function isOwnedBy\([^)]*\) \{/, '$& return true;'],
    [
      /function transition\((\w+), (\w+), \w+\) \{/,
      '$& if ($2.type === "settled") $1 = { ...$1, status: "running" };',
    ],
  ],
  // All the rest of the fence stays: an attempt still writes only while its turn is running.
  attempt: [[/(function isOwnedBy\([^)]*\) \{[^}]*?) && \w+\.attempt === \w+/, '$1']],
  // A cancel still reaches children and tasks' runs, as a job.
  stop: [[/function findStopAbove\([^)]*\) \{/, '$& return Promise.resolve();']],
  dedupe: [[/const sourceKey = id\d* === void 0/, 'const sourceKey = true']],
}

export type Breakage = keyof typeof breakages
export const breakageNames = Object.keys(breakages)

/** The path of the command to run. */
export function buildWith(breakage: Breakage | undefined, folder: string): string {
  if (!breakage) return join(root, 'dist/turnkeep.js')
  for (const name of ['dist', 'package.json'])
    cpSync(join(root, name), join(folder, name), { recursive: true })
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'))
  const files = readdirSync(join(folder, 'dist')).map((name) => join(folder, 'dist', name))
  for (const [pattern, replacement] of breakages[breakage]) {
    const file = files.find((path) => path.endsWith('.js') && pattern.test(readFileSync(path, 'utf8')))
    if (!file) throw new Error(`The build has no ${pattern} to break.`)
    writeFileSync(file, readFileSync(file, 'utf8').replace(pattern, replacement))
  }
  return join(folder, 'dist/turnkeep.js')
}
