import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { type DatabaseLocation, openDatabase } from '@turnkeep/db'
import { describe, inject } from 'vitest'
import { createDatabase, dropDatabase } from './postgres.ts'
import { until } from './until.ts'

export type DatabaseKind = 'postgres' | 'embedded'

export const hasPostgres = inject('postgresAdminUrl') !== undefined

/** A new folder, which is removed when the whole run ends. */
export const scratchFolder = () => mkdtempSync(join(inject('scratch'), 'folder-'))

/** Makes a thing once for the whole run, in whichever worker needs it first, and gives all of them its address. */
async function onceARun(name: string, make: () => Promise<string>) {
  const note = join(inject('scratch'), name)
  // Only the caller that makes the folder gets its name back.
  if (mkdirSync(`${note}.taken`, { recursive: true })) {
    writeFileSync(`${note}.draft`, await make())
    renameSync(`${note}.draft`, note)
  }
  await until(`the first test to need the ${name} has made it`, () => existsSync(note))
  return readFileSync(note, 'utf8')
}

const migrate = async (location: DatabaseLocation) => (await openDatabase(location, console.error)).close()

const adminUrl = inject('postgresAdminUrl') ?? ''
const removals: (() => unknown)[] = []

/** For the end of a file. Autovacuum would go on visiting each database that is left. */
export async function removeDatabases() {
  await Promise.all(removals.splice(0).map((remove) => remove()))
}

/** Without a template it is empty, as an operator would hand it over. */
export async function newPostgres(templateUrl?: string) {
  const url = await createDatabase(adminUrl, templateUrl)
  removals.push(() => dropDatabase(adminUrl, url))
  return { url }
}

async function newMigratedPostgres() {
  const template = await onceARun('postgres-template', async () => {
    const url = await createDatabase(adminUrl)
    await migrate({ url })
    return url
  })
  return newPostgres(template)
}

export async function newEmbedded() {
  const template = await onceARun('embedded-template', async () => {
    const dataDir = scratchFolder()
    await migrate({ dataDir })
    return dataDir
  })
  const dataDir = scratchFolder()
  await promisify(execFile)('cp', ['-R', `${template}/.`, dataDir])
  return { dataDir }
}

/** With the schema and no rows. Migrating takes much longer than copying, so the run migrates one of each kind. */
export const newDatabase = (kind: DatabaseKind) =>
  kind === 'postgres' ? newMigratedPostgres() : newEmbedded()

export function alwaysOnBothDatabases(name: string, suite: (kind: DatabaseKind) => void) {
  describe.skipIf(!hasPostgres)(`${name}, on PostgreSQL`, () => suite('postgres'))
  describe(`${name}, on the embedded database`, () => suite('embedded'))
}

/** `npm test` leaves the embedded database's half to `npm run test:all`, unless there is no PostgreSQL. */
export function onBothDatabases(name: string, suite: (kind: DatabaseKind) => void) {
  if (hasPostgres && inject('isQuick')) describe(`${name}, on PostgreSQL`, () => suite('postgres'))
  else alwaysOnBothDatabases(name, suite)
}
