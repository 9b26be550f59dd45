import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import { migrations } from '../../db/src/migrate.ts'
import { hasPostgres, newDatabase } from '../rig/databases.ts'
import { postgresClient } from '../rig/postgres.ts'

/** Add to this list at each release. Never change a line: databases that users have were made by this very SQL. */
const RELEASED_MIGRATIONS = [
  'f111aab20734c992e1b53426bcc4a331',
  'cf86fe34f3b453f57cbf591db239a5e2',
  '5ae078a77bc60cff550d90a32ff89fc9',
  '4c6e55441b4a47e21974037d18937177',
  'e26899a0c9c185d6bb8bb27c1a28da62',
  '5270f320302ebf9138b4e103cc11c5a6',
  'e6ae5ed04eb182082f737b9c65afe401',
  '3f0315f5f3ad01c498b9bf13e9ad8f3a',
  '960f82e3649bf326dbb740bcf1d65afd',
  'a3e2e2e25ba5ecc096aad638a53183d8',
  '381d1a76cfeeafc03adddfbd38dbfa50',
  '07fd8c7f183c0780ea7dc906a89ac6aa',
]

function hashWithoutComments(sql: string) {
  const statements = sql.replace(/--.*/g, '').replace(/\s+/g, ' ').trim()
  return createHash('sha256').update(statements).digest('hex').slice(0, 32)
}

test('the released migrations have the statements that they were released with', () => {
  expect(migrations.slice(0, RELEASED_MIGRATIONS.length).map(hashWithoutComments)).toEqual(
    RELEASED_MIGRATIONS,
  )
})

const HEADER = `-- The schema that all migrations together make, as pg_dump prints it. \`npm run schema\` rewrites this file.
-- The migrations in src/migrations/ say what the columns mean. pg-boss keeps its own schema, turnkeep_queue.
`

test.skipIf(!hasPostgres)('db/schema.sql is the schema that the migrations make', async () => {
  const { url } = await newDatabase('postgres')
  const dump = execFileSync(postgresClient('pg_dump'), [
    '--schema-only',
    '--schema=turnkeep',
    '--no-owner',
    url,
  ])
  // These lines differ between releases of pg_dump.
  const statements = String(dump).replace(/^(--|\\|SET |SELECT pg_catalog).*\n/gm, '')
  await expect(`${HEADER}\n${statements.replace(/\n{3,}/g, '\n\n').trim()}\n`).toMatchFileSnapshot(
    '../../db/schema.sql',
  )
})
