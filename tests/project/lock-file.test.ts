import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT } from './checkout.ts'

test('the lock file names no registry, so that it installs from whichever one is configured', () => {
  const lock = readFileSync(join(ROOT, 'package-lock.json'), 'utf8')
  expect(lock.match(/"resolved": "\w+:.*/g)).toBeNull()
})
