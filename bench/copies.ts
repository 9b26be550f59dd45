/** Fills a database quickly, with copies of rows that the product itself has written. */
import { runSql } from '../tests/rig/postgres.ts'

/** A superuser may skip the checks of foreign keys, which would take most of the time. */
const asAdmin = (url: string, text: string, values?: unknown[]) =>
  runSql(
    `${url.replace('turnkeep@', 'postgres@')}?options=-c%20session_replication_role%3Dreplica`,
    text,
    values,
  )

const MARK = '@@@@@@@@'

/** Every row that belongs to the conversation, and its timers, as JSON by table. */
async function rowsOf(url: string, id: string): Promise<Map<string, Record<string, unknown>[]>> {
  const tables = await asAdmin(
    url,
    `select table_name as name from information_schema.columns
     where table_schema = 'turnkeep' and column_name = 'conversation_id'`,
  )
  const sources = [
    ['turnkeep.conversations', 'id::text = $1'],
    ...tables.map(({ name }) => [`turnkeep.${name}`, 'conversation_id::text = $1']),
    ['turnkeep_queue.job', 'strpos(data::text, $1) > 0'],
  ]
  const rows = new Map()
  for (const [table, condition] of sources) {
    const found = await asAdmin(url, `select to_jsonb(t) as row from ${table} t where ${condition}`, [id])
    if (found.length > 0)
      rows.set(
        table,
        found.map(({ row }) => row),
      )
  }
  return rows
}

/** Each copy has ids and a key of its own, which begin with its number. */
export async function copyConversation(url: string, id: string, copies: number): Promise<void> {
  const tables = await rowsOf(url, id)
  const names = [...tables.values()]
    .flat()
    .flatMap((row) => [row.id, row.key].filter((name) => typeof name === 'string'))
  for (const [table, rows] of tables) {
    const template = names.reduce(
      (json, name) => json.replaceAll(name, MARK + name.slice(8)),
      JSON.stringify(rows),
    )
    await asAdmin(
      url,
      `insert into ${table} select copy.* from generate_series(1, $2) as n,
       jsonb_populate_recordset(null::${table}, replace($1, '${MARK}', lpad(to_hex(n), 8, '0'))::jsonb) as copy`,
      [template, copies],
    )
  }
}

/** Repeats a conversation's events until it has `total`, and puts them all behind its checkpoint. */
export async function lengthen(url: string, id: string, total: number): Promise<void> {
  await asAdmin(
    url,
    `with moved as (update turnkeep.conversations set last_seq = $2, history_after = $2 where id = $1)
     insert into turnkeep.events (workspace_id, conversation_id, seq, turn_id, type, version, data, size)
     select c.workspace_id, c.id, n, turn_id, type, version, data, size
     from turnkeep.conversations c, generate_series(c.last_seq + 1, $2) as n, turnkeep.events e
     where c.id = $1 and e.conversation_id = c.id and e.seq = 1 + n % c.last_seq`,
    [id, total],
  )
}

export async function settleDown(url: string): Promise<void> {
  await asAdmin(url, 'vacuum analyze')
  await asAdmin(url, 'checkpoint')
}
