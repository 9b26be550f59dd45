import pg from 'pg'
import { runSql } from './postgres.ts'
import { until } from './until.ts'

/** Runs a statement in a transaction that stays open, so that a test can stop a node at a lock. */
export async function holdOpen(url: string, text: string, ...values: unknown[]) {
  const client = new pg.Client(url).on('error', () => {})
  await client.connect()
  await client.query('begin')
  await client.query(text, values)
  const [{ pid }] = (await client.query('select pg_backend_pid() as pid')).rows
  const waiters = 'select from pg_stat_activity where $1 = any(pg_blocking_pids(pid))'
  return {
    waitedFor: (count = 1) =>
      until('the lock is waited for', async () => (await runSql(url, waiters, [pid])).length >= count),
    async commit() {
      await client.query('commit')
      await client.end()
    },
  }
}

/** A statement that changes the turn `$1` as another node would, and so also raises its conversation's version. */
export const changeOfTurn = (assignments: string) => `
  with raised as (
    update turnkeep.conversations set last_seq = last_seq
    where id = (select conversation_id from turnkeep.turns where id = $1) returning id)
  update turnkeep.turns set ${assignments} where id = $1 and conversation_id = (select id from raised)`
