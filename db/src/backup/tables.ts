import { readTables, type Table } from '../catalogue.ts'
import type { Queryable } from '../engine.ts'

/**
 * A backup leaves these out. The header has the schema's version. A restored node's row would make other nodes wait
 * for its lease, and an executor offers its tools again by itself. A link to connect would work a second time. No saved table may refer to one of these.
 */
const NOT_SAVED = [
  'turnkeep.migrations',
  'turnkeep.nodes',
  'turnkeep.executors',
  'turnkeep.executor_calls',
  'turnkeep.connection_links',
]

/** The rest of the queue's schema is pg-boss's own, and changes with its version. */
const JOBS: Table = {
  name: 'turnkeep_queue.job',
  columns: [
    { name: 'id', type: 'uuid' },
    { name: 'name', type: 'text' },
    { name: 'policy', type: 'text' },
    { name: 'priority', type: 'integer' },
    { name: 'group_id', type: 'text' },
    { name: 'data', type: 'jsonb' },
    { name: 'start_after', type: 'timestamptz' },
    { name: 'created_on', type: 'timestamptz' },
  ],
}

export async function savedTables(db: Queryable): Promise<Table[]> {
  return [...(await readTables(db)).filter(({ name }) => !NOT_SAVED.includes(name)), JOBS]
}

/** For one transaction, so that a value's text depends on no server's settings. */
export const PORTABLE_TEXT = `
  set local datestyle = 'ISO, YMD'; set local intervalstyle = 'postgres'; set local timezone = 'UTC';
  set local extra_float_digits = 3; set local bytea_output = 'hex';
  set local statement_timeout = 0; set local idle_in_transaction_session_timeout = '120s'`
