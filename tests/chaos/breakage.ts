/** A copy of the build with one safeguard taken out, to show that the checker notices. */
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('../..', import.meta.url))

const breakages: Record<'fence' | 'attempt' | 'stop' | 'dedupe', [RegExp, string][]> = {
  // A write still locks its conversation, but commits whatever the version, with its events after those that are there.
  fence: [
    [/where version is distinct from \(/, 'where null is not distinct from ('],
    [/after \+ place/, '(select last_seq from turnkeep.conversations where id = given.id) + place'],
    [/after \+ jsonb_array_length/, 'last_seq + jsonb_array_length'],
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
