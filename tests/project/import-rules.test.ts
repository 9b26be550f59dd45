/** The linter's real configuration, run once over a tree of files that each keep or break one rule. */
import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { scratchFolder } from '../rig/databases.ts'
import { ROOT } from './checkout.ts'

const RESTRICTED = 'lint/style/noRestrictedImports'
const RELATIVE = 'plugin'
const imports = (source: string) => `export * from '${source}'`

const arrows: Record<string, string[]> = {
  contracts: [],
  db: ['contracts'],
  runtime: ['contracts'],
  gateway: ['contracts', 'db', 'runtime'],
  'surfaces/client': ['contracts'],
  'surfaces/slack': ['contracts'],
  'surfaces/web': ['contracts', 'client'],
  cli: ['contracts', 'gateway', 'client', 'slack', 'web'],
}
const rooms = Object.keys(arrows)
const nameOf = (room: string) => room.replace('surfaces/', '')
const EFFECT = ['effect', 'effect/Stream']
const SQL = ['pg', 'pg-boss', 'kysely', '@electric-sql/pglite']

/** `*` in a path stands for a name of the case's own. Without a rule, the code must pass. */
type Case = [path: string, code: string, rule?: string]
const unless = (allowed: boolean | undefined) => (allowed ? undefined : RESTRICTED)

const cases: Record<string, Case[]> = {
  'a room imports other rooms only along an arrow': rooms.flatMap((room) =>
    rooms
      .filter((other) => other !== room)
      .map(nameOf)
      .map(
        (other): Case => [
          `${room}/src/*.ts`,
          imports(`@turnkeep/${other}`),
          unless(arrows[room]?.includes(other)),
        ],
      ),
  ),
  'the arrows hold for types, late imports and unit tests': [
    ['runtime/src/*.ts', "export type { Database } from '@turnkeep/db'", RESTRICTED],
    ['runtime/src/*.ts', "await import('@turnkeep/db')", RESTRICTED],
    ['runtime/src/*.test.ts', "import '@turnkeep/db'", RESTRICTED],
  ],
  'the Markdown parser is only for chat surfaces and the runtime’s pool': rooms.map(
    (room): Case => [
      `${room}/src/*.ts`,
      imports('@turnkeep/contracts/markdown'),
      unless(room === 'surfaces/slack' || room === 'runtime'),
    ],
  ),
  'Effect is only in gateway and runtime': rooms.flatMap((room) =>
    EFFECT.map(
      (name): Case => [`${room}/src/*.ts`, imports(name), unless(['gateway', 'runtime'].includes(room))],
    ),
  ),
  'SQL libraries are only in db': rooms.flatMap((room) =>
    SQL.map((name): Case => [`${room}/src/*.ts`, imports(name), unless(room === 'db')]),
  ),
  'a relative import stays in its room': [
    ['gateway/src/*.ts', imports('../../db/src/index.ts'), RELATIVE],
    ['gateway/src/a/*.ts', "await import('../../../db/src/index.ts')", RELATIVE],
    ['gateway/src/a/b/*.ts', imports('../../../../scripts/ready.js'), RELATIVE],
    ['surfaces/web/src/*.ts', imports('../../client/src/index.ts'), RELATIVE],
    ['gateway/src/a/b/*.ts', imports('../../store.ts')],
    ['gateway/src/a/*.ts', imports('../b/c.ts')],
  ],
  'only unit tests import the rig': [
    ['db/src/*.test.ts', "import '../../tests/rig/until.ts'"],
    ['db/src/*.test.ts', "import '../../gateway/src/index.ts'", RELATIVE],
    ['db/src/*.ts', imports('../../tests/rig/until.ts'), RELATIVE],
  ],
  "only the version is read from the root's package.json": [
    ['cli/src/version.ts', "export { default } from '../../package.json' with { type: 'json' }"],
    ['cli/src/*.ts', "export { default } from '../../package.json' with { type: 'json' }", RELATIVE],
  ],
  'contracts does no I/O': [
    ['contracts/src/*.ts', imports('node:fs'), 'lint/correctness/noNodejsModules'],
    ['contracts/src/*.ts', "await fetch('/')", 'lint/style/noRestrictedGlobals'],
    ['contracts/src/*.ts', 'export const { env } = process', 'lint/style/noRestrictedGlobals'],
    ['db/src/*.ts', imports('node:fs')],
  ],
  'a room declares the packages that it imports': [
    ['db/src/*.ts', imports('hono'), 'lint/correctness/noUndeclaredDependencies'],
  ],
  'a promise is neither dropped nor taken for its value, in tests too': [
    ['db/src/*.ts', 'async function save() {}\nsave()', 'lint/nursery/noFloatingPromises'],
    ['tests/*.test.ts', 'async function save() {}\nsave()', 'lint/nursery/noFloatingPromises'],
    [
      'db/src/*.ts',
      'const ok = Promise.resolve(false)\nif (ok) throw new Error()',
      'lint/nursery/noMisusedPromises',
    ],
  ],
}

const fileOf = (one: Case) => one[0].replace('*', `case-${Object.values(cases).flat().indexOf(one)}`)
let diagnostics: { category: string; location: { path: string } }[]

beforeAll(() => {
  const tree = scratchFolder()
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(tree, path)), { recursive: true })
    writeFileSync(join(tree, path), text)
  }
  for (const path of ['biome.json', 'scripts', '.gitignore']) {
    cpSync(join(ROOT, path), join(tree, path), { recursive: true })
  }
  // Every room declares everything, so that only the rule under test can object.
  const declared = [...rooms.map((room) => `@turnkeep/${nameOf(room)}`), 'effect', ...SQL]
  const dependencies = Object.fromEntries(declared.map((name) => [name, '*']))
  for (const room of rooms) write(`${room}/package.json`, JSON.stringify({ dependencies }))
  for (const one of Object.values(cases).flat()) write(fileOf(one), one[1])

  const biome = join(ROOT, 'node_modules/.bin/biome')
  const { stdout } = spawnSync(biome, ['lint', '--reporter=json', '--max-diagnostics=none'], { cwd: tree })
  diagnostics = JSON.parse(String(stdout)).diagnostics
})

test.each(Object.entries(cases))('%s', (_rule, group) => {
  for (const one of group) {
    const broken = diagnostics.filter(({ location }) => location.path === fileOf(one))
    expect
      .soft(
        broken.map(({ category }) => category),
        `${one[0]}: ${one[1]}`,
      )
      .toEqual(one[2] ? [one[2]] : [])
  }
})
