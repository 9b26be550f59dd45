import { openDatabase } from '@turnkeep/db'
import { sql } from 'kysely'
import { type TestContext, test } from 'vitest'
import { run } from '../cli/run.ts'
import { requeuesOf, startCluster } from '../rig/cluster.ts'
import { pgbouncer, startPgBouncer } from '../rig/pgbouncer.ts'

async function behindPooler(context: TestContext, mode: 'session' | 'transaction') {
  context.skip(!pgbouncer, 'PgBouncer is not installed')
  const cluster = await startCluster(context)
  const { url, close } = await startPgBouncer(cluster.database.url, mode)
  context.onTestFinished(close)
  return { ...cluster, url }
}

test('through a pooler in session mode, time-outs hold and a killed node’s turn goes on', async (context) => {
  const { expect } = context
  const { spawn, join, model, url } = await behindPooler(context, 'session')
  const [{ api }, first] = [await join('gateway', { url }), await spawn('runtime', { url })]
  const held = model.hold('hello')
  const receipt = await api.send('hello')
  await held.next()
  await first.end('SIGKILL')
  await join('runtime', { url })
  ;(await held.next()).reply()
  expect((await api.settled(receipt)).reply).toBe('re: hello')
  expect(await requeuesOf(api, receipt)).toHaveLength(1)

  const database = await openDatabase({ url }, () => {})
  const { rows } = await sql`
    select setting from pg_settings where name like '%timeout' and source = 'session' order by name`.execute(
    database.sql,
  )
  await database.close()
  expect(rows.map(({ setting }) => setting)).toEqual(['5000', '7000', '10000'])
})

test('a pooler in transaction mode is refused, by the server and by the doctor', async (context) => {
  const { url } = await behindPooler(context, 'transaction')
  for (const command of [['serve', '--port', '0'], ['doctor']]) {
    const { code, stdout, stderr } = await run([...command, '--database-url', url])
    context
      .expect([code, stdout + stderr])
      .toEqual([1, context.expect.stringContaining('set pool_mode = session')])
  }
})
