/** A copy of the build with one safeguard taken out, to show that the checker notices. */
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('../..', import.meta.url))

const breakages = {
  fence: [/function isHeldBy\([^)]*\) \{/, '$& return true;'],
  dedupe: [/sourceKey: id === void 0/, 'sourceKey: true'],
} as const

export type Breakage = keyof typeof breakages
export const breakageNames = Object.keys(breakages)

/** The path of the command to run. */
export function buildWith(breakage: Breakage | undefined, folder: string): string {
  if (!breakage) return join(root, 'dist/turnkeep.js')
  for (const name of ['dist', 'package.json'])
    cpSync(join(root, name), join(folder, name), { recursive: true })
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'))
  const [pattern, replacement] = breakages[breakage]
  const file = readdirSync(join(folder, 'dist'))
    .map((name) => join(folder, 'dist', name))
    .find((path) => path.endsWith('.js') && pattern.test(readFileSync(path, 'utf8')))
  if (!file) throw new Error(`The build has no ${pattern} to break.`)
  writeFileSync(file, readFileSync(file, 'utf8').replace(pattern, replacement))
  return join(folder, 'dist/turnkeep.js')
}
