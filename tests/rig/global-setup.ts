import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { TestProject } from 'vitest/node'
import { findPostgres, startPostgres } from './postgres.ts'

declare module 'vitest' {
  interface ProvidedContext {
    postgresAdminUrl: string | undefined
    scratch: string
    isQuick: boolean
  }
}

export default async function setUp(project: TestProject) {
  const skipped = 'PostgreSQL 15 or later is not installed, so the tests that need it are skipped.'
  if (!findPostgres() && process.env.CI) throw new Error(`${skipped} In CI that is a failure.`)
  const postgres = findPostgres() ? await startPostgres() : undefined
  const scratch = mkdtempSync(join(tmpdir(), 'turnkeep-test-'))
  project.provide('postgresAdminUrl', postgres?.adminUrl)
  project.provide('scratch', scratch)
  return async () => {
    await postgres?.remove()
    rmSync(scratch, { recursive: true, force: true })
    if (!postgres) console.warn(skipped)
  }
}
