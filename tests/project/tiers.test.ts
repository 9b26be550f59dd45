import { spawnSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { scratchFolder } from '../rig/databases.ts'

function check(files: Record<string, string>) {
  const root = scratchFolder()
  for (const [path, code] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), code)
  }
  const { status, stderr } = spawnSync(process.execPath, ['scripts/check-tiers.js', root], {
    encoding: 'utf8',
  })
  return `${status} ${stderr}`
}

test('imports may go down the tiers, and from one feature to another', () => {
  const files = {
    'index.ts': "export * from './server/start.ts'",
    'server/start.ts': "import '../features/a/feature.ts'",
    'features/a/feature.ts': "import '../b/feature.ts'\nimport '../../core/turns/fence.ts'",
    'features/b/feature.ts': "import '../../core/turns/fence.ts'",
    'core/turns/fence.ts': "import '../../access/caller.ts'",
    'access/caller.ts': '',
  }
  expect(check(files)).toBe('0 ')
})

test.for([
  "import { a } from '../features/a/x.ts'",
  "import type { A } from '../features/a/x.ts'",
  "await import('../features/a/x.ts')",
])('the core may not name a feature: %s', (code) => {
  expect(check({ 'core/x.ts': code, 'features/a/x.ts': '' })).toMatch(
    /^1 core\/x.ts imports .* a higher tier/,
  )
})

test('two files of one folder may not form a circle', () => {
  const files = { 'core/a/x.ts': "import './y.ts'", 'core/a/y.ts': "import type { X } from './x.ts'" }
  expect(check(files)).toMatch(/^1 These files form a circle/)
})

test('two folders may not form a circle, even when their files do not', () => {
  const files = {
    'features/a/x.ts': "import '../b/x.ts'",
    'features/a/y.ts': '',
    'features/b/x.ts': "import '../a/y.ts'",
  }
  expect(check(files)).toMatch(/^1 These folders form a circle/)
})

test('every file is in a tier', () => {
  expect(check({ 'stray.ts': '' })).toMatch(/^1 stray.ts is in none of the tiers/)
})
