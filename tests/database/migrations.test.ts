import { randomUUID } from 'node:crypto'
import { openDatabase } from '@turnkeep/db'
import { describe, expect, inject, test } from 'vitest'
import { hasPostgres, newPostgres } from '../rig/databases.ts'
import { runSql } from '../rig/postgres.ts'

const openAndClose = async (url: string) => (await openDatabase({ url }, expect.unreachable)).close()

describe.skipIf(!hasPostgres)('migrations', () => {
  test('run once when several nodes start together, with no superuser and in their own schemas', async () => {
    const { url } = await newPostgres()
    await Promise.all([url, url, url, url, url].map(openAndClose))
    const versions = await runSql(url, 'select version from turnkeep.migrations order by version')
    expect(versions[0]).toEqual({ version: 1 })
    expect(await runSql(url, 'show is_superuser')).toEqual([{ is_superuser: 'off' }])
    const schemas = await runSql(
      url,
      `select relnamespace::regnamespace::text as name from pg_class where relowner = current_user::regrole
       union select pronamespace::regnamespace::text from pg_proc where proowner = current_user::regrole
       union select typnamespace::regnamespace::text from pg_type where typowner = current_user::regrole`,
    )
    expect(schemas.map(({ name }) => name).sort()).toEqual(['pg_toast', 'turnkeep', 'turnkeep_queue'])
    expect(await runSql(url, 'select extname from pg_extension')).toEqual([{ extname: 'plpgsql' }])
  })

  test('refuse a newer schema', async () => {
    const { url } = await newPostgres()
    await openAndClose(url)
    await runSql(url, 'insert into turnkeep.migrations (version) values (9000)')
    await expect(openAndClose(url)).rejects.toThrow(/schema version 9000, .* upgrade Turnkeep\.$/)
  })

  test('need no right on the database from a user who was given the two schemas', async () => {
    const { pathname } = new URL((await newPostgres()).url)
    const admin = new URL(pathname, inject('postgresAdminUrl'))
    const guest = new URL(admin)
    guest.username = `guest_${randomUUID().slice(0, 8)}`
    await runSql(admin.href, `create role ${guest.username} login`)
    await expect(openAndClose(guest.href)).rejects.toThrow(/grant this user CREATE on the database/)

    for (const schema of ['turnkeep', 'turnkeep_queue'])
      await runSql(admin.href, `create schema ${schema} authorization ${guest.username}`)
    await openAndClose(guest.href)
    expect(await runSql(guest.href, 'select from turnkeep_queue.job, turnkeep.turns')).toEqual([])
  })

  test('refuse a database that is not in UTF-8', async () => {
    const admin = inject('postgresAdminUrl')
    await runSql(admin, `create database latin encoding 'LATIN1' template template0`)
    await expect(openAndClose(new URL('/latin', admin).href)).rejects.toThrow(/encoding is LATIN1/)
  })
})
