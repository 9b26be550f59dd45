import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { openDatabase } from '@turnkeep/db'
import { describe, inject } from 'vitest'
import { createDatabase } from './postgres.ts'
import { until } from './until.ts'

export type DatabaseKind = 'postgres' | 'embedded'

export const hasPostgres = inject('postgresAdminUrl') !== undefined

/** A new folder, which is removed when the whole run ends. */
export const scratchFolder = () => mkdtempSync(join(inject('scratch'), 'folder-'))

export const newPostgres = async () => ({ url: await createDatabase(inject('postgresAdminUrl') ?? '') })

/** Making an embedded database takes seconds and copying one does not, so the run makes just one. */
export async function newEmbedded() {
  const template = join(inject('scratch'), 'embedded-template')
  // Only the caller that makes the folder gets its name back.
  if (mkdirSync(`${template}.taken`, { recursive: true })) {
    const draft = scratchFolder()
    await (await openDatabase({ dataDir: draft }, console.error)).close()
    renameSync(draft, template)
  }
  await until('the first test to need an embedded database has made it', () => existsSync(template))
  const dataDir = scratchFolder()
  cpSync(template, dataDir, { recursive: true })
  return { dataDir }
}

export const newDatabase = (kind: DatabaseKind) => (kind === 'postgres' ? newPostgres() : newEmbedded())

export function onBothDatabases(name: string, suite: (kind: DatabaseKind) => void) {
  describe.skipIf(!hasPostgres)(`${name}, on PostgreSQL`, () => suite('postgres'))
  describe(`${name}, on the embedded database`, () => suite('embedded'))
}
