import { afterAll, beforeAll, expect, test } from 'vitest'
import { openEngine } from '../../db/src/database.ts'
import type { Connection, Engine } from '../../db/src/engine.ts'
import { alwaysOnBothDatabases, newDatabase } from '../rig/databases.ts'

const statement = (text: string, ...values: unknown[]) => ({ text, values })

alwaysOnBothDatabases('a batch', (kind) => {
  let engine: Engine
  let connection: Connection
  beforeAll(async () => {
    engine = await openEngine(await newDatabase(kind), expect.unreachable)
    connection = await engine.connect()
    await connection.query('create table notes (id integer primary key, body text)')
  })
  afterAll(async () => {
    connection.release()
    await engine.close()
  })

  test('gives each value back as it was sent, at a statement’s first use and at its next', async () => {
    const row = {
      aNumber: 7,
      aFraction: 0.25,
      aFlag: true,
      aTime: new Date('2026-03-04T05:06:07.089Z'),
      someBytes: Buffer.from([0, 92, 255]),
      someTexts: ['a "b"', 'NULL', null, '{é}\\'],
      someJson: { snake_case: [1, null] },
      nothing: null,
    }
    const select = statement(
      `select $1::integer as a_number, $2::float8 as a_fraction, $3::boolean as a_flag, $4::timestamptz as a_time,
        $5::bytea as some_bytes, $6::text[] as some_texts, $7::jsonb as some_json, $8::text as nothing`,
      ...Object.values(row),
    )
    for (const _use of ['first', 'next'])
      expect(await connection.batch([select])).toEqual([{ command: 'SELECT', rowCount: 1, rows: [row] }])
  })

  test('carries a value of some megabytes both ways', async () => {
    const text = 'é€x'.repeat(1_000_000)
    const [result] = await connection.batch([statement('select $1::text as text', text)])
    expect(result.rows[0].text === text).toBe(true)
  })

  test('counts the rows of each statement', async () => {
    const results = await connection.batch([
      statement('begin'),
      statement('insert into notes select generate_series(1, $1::integer)', 3),
      statement('update notes set body = $1 where id > 1', 'x'),
      statement('delete from notes where id > 3'),
      statement('rollback'),
    ])
    expect(results.map(({ command, rowCount }) => `${command} ${rowCount}`)).toEqual([
      'BEGIN 0',
      'INSERT 3',
      'UPDATE 2',
      'DELETE 0',
      'ROLLBACK 0',
    ])
  })

  test('fails with the SQLSTATE of its first error, and runs nothing after it', async () => {
    const insert = (id: number) => statement('insert into notes values ($1)', id)
    const failing = [statement('begin'), insert(1), insert(1), statement('rollback'), insert(2)]
    await expect(connection.batch(failing)).rejects.toMatchObject({ code: '23505' })
    await connection.query('rollback')
    expect((await connection.query('select id from notes')).rows).toEqual([])
  })

  test('fails with an SQL error on a value that is nested too deeply', async () => {
    const nested = '['.repeat(200_000) + ']'.repeat(200_000)
    const parse = connection.batch([statement('select $1::text::jsonb is null', nested)])
    await expect(parse).rejects.toMatchObject({ code: '54001' })
  })

  test('prepares a statement once, however often it runs', async () => {
    const text = 'select $1::integer as counted'
    for (const value of [1, 2, 3]) await connection.batch([statement(text, value)])
    const { rows } = await connection.query(
      'select (generic_plans + custom_plans)::integer as runs from pg_prepared_statements where statement = $1',
      [text],
    )
    expect(rows).toEqual([{ runs: 3 }])
  })
})
