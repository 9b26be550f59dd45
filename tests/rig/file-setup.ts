/** A worker runs one file after another, so each must leave it as it found it. */
import { afterAll, vi } from 'vitest'
import { removeDatabases } from './databases.ts'

afterAll(async () => {
  vi.useRealTimers()
  vi.unstubAllEnvs()
  await removeDatabases()
})
