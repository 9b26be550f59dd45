import type { Queryable } from '../engine.ts'

/** Autovacuum's own rules, with a higher floor because each run blocks the only connection. */
const TABLES_TO_VACUUM = `
  select format('vacuum (analyze) %s', s.relid::regclass) as statement
  from pg_stat_all_tables s join pg_class c on c.oid = s.relid
  where c.relkind = 'r'
    and (s.n_dead_tup > 500 + 0.2 * s.n_live_tup
      or s.n_mod_since_analyze > 500 + 0.2 * s.n_live_tup and c.relname <> 'pg_statistic'
      or age(c.relfrozenxid) > 150000000)`

/** Bounds the WAL's size and the time that recovery takes after a kill. */
const CHECKPOINT_IS_DUE = `select from pg_control_checkpoint() where pg_current_wal_lsn() - redo_lsn > 16000000`

/** Does the work of the background processes that PGlite lacks. Others may query between its statements. */
export async function runMaintenance(database: Queryable): Promise<void> {
  await database.query('select pg_stat_force_next_flush()')
  const { rows } = await database.query(TABLES_TO_VACUUM)
  for (const { statement } of rows) await database.query(String(statement))
  if ((await database.query(CHECKPOINT_IS_DUE)).rows.length > 0) await database.query('checkpoint')
}
