import { SetupError } from '@turnkeep/contracts'
import type { Engine, Queryable, Session } from './engine.ts'
import { core } from './migrations/0001-core.ts'
import { actions } from './migrations/0002-actions.ts'
import { memory } from './migrations/0003-memory.ts'
import { context } from './migrations/0004-context.ts'
import { children } from './migrations/0005-children.ts'
import { schedules } from './migrations/0006-schedules.ts'
import { outbox } from './migrations/0007-outbox.ts'
import { board } from './migrations/0008-board.ts'
import { sessions } from './migrations/0009-sessions.ts'
import { connectors } from './migrations/0010-connectors.ts'
import { executors } from './migrations/0011-executors.ts'
import { configs } from './migrations/0012-configs.ts'
import { tokenOrigins } from './migrations/0013-token-origins.ts'
import { stops } from './migrations/0014-stops.ts'
import { resolutions } from './migrations/0015-resolutions.ts'
import { tokenScales } from './migrations/0016-token-scales.ts'
import { marks } from './migrations/0017-marks.ts'
import { arrivalBodies } from './migrations/0018-arrival-bodies.ts'
import { barredTools } from './migrations/0019-barred-tools.ts'
import { groupAbsences } from './migrations/0020-group-absences.ts'
import { conflicts } from './migrations/0021-conflicts.ts'
import { personTimezones } from './migrations/0022-person-timezones.ts'
import { learnedWindows } from './migrations/0023-learned-windows.ts'
import { chatChanges } from './migrations/0024-chat-changes.ts'
import { connections } from './migrations/0025-connections.ts'
import { executorCopies } from './migrations/0026-executor-copies.ts'

/** A migration's version is its place in this list, from 1. */
export const migrations: readonly string[] = [
  core,
  actions,
  memory,
  context,
  children,
  schedules,
  outbox,
  board,
  sessions,
  connectors,
  executors,
  configs,
  tokenOrigins,
  stops,
  resolutions,
  tokenScales,
  marks,
  arrivalBodies,
  barredTools,
  groupAbsences,
  conflicts,
  personTimezones,
  learnedWindows,
  chatChanges,
  connections,
  executorCopies,
]

export const SCHEMA_VERSION: number = migrations.length

const MIN_POSTGRES_VERSION = 150_000
const CHECK_DEADLINE_MS = 5000
const MIGRATION_DEADLINE_MS = 3_600_000

/** Detects a pooler in transaction mode: it gives two idle sessions the same backend, or moves a session between backends. */
async function refuseTransactionPooler(engine: Engine, session: Session): Promise<void> {
  const other = await engine.openSession({ deadlineMs: CHECK_DEADLINE_MS })
  const backends: unknown[] = []
  try {
    for (const each of [session, other, session, other])
      backends.push((await each.query('select pg_backend_pid() as pid')).rows[0]?.pid)
  } finally {
    await other.close()
  }
  const [first, second, firstAgain, secondAgain] = backends
  if (first !== second && first === firstAgain && second === secondAgain) return
  throw new SetupError(
    'The database URL leads to a pooler in transaction mode, where a node could not hold its lease: ' +
      'set pool_mode = session, or connect directly.',
  )
}

export async function checkServer(engine: Engine, session: Session): Promise<void> {
  if (engine.shared) await refuseTransactionPooler(engine, session)
  const { rows } = await session.query(
    `select current_setting('server_version_num') as version, current_setting('server_encoding') as encoding`,
  )
  const version = Number(rows[0]?.version)
  if (version < MIN_POSTGRES_VERSION) {
    throw new SetupError(
      `This is PostgreSQL ${Math.floor(version / 10_000)}, and Turnkeep needs 15 or later.`,
    )
  }
  if (rows[0]?.encoding !== 'UTF8') {
    throw new SetupError(`The database's encoding is ${rows[0]?.encoding}: create one with ENCODING 'UTF8'.`)
  }
}

/** IF NOT EXISTS would still need the right to create schemas, which a user who was given them may lack. */
async function createSchemas(session: Session): Promise<void> {
  for (const schema of ['turnkeep', 'turnkeep_queue']) {
    const { rows } = await session.query('select from pg_namespace where nspname = $1', [schema])
    if (rows.length === 0) await session.query(`create schema ${schema}`)
  }
}

/** How many migrations the database has had. */
export async function schemaVersion(db: Queryable): Promise<number> {
  const table = await db.query(`select where to_regclass('turnkeep.migrations') is not null`)
  if (table.rows.length === 0) return 0
  const stored = await db.query('select coalesce(max(version), 0) as version from turnkeep.migrations')
  return Number(stored.rows[0]?.version)
}

/** Opens a session with the lock that lets only one process change the schema. Closing the session releases it. */
export async function lockSchema(engine: Engine): Promise<Session> {
  const session = await engine.openSession({ deadlineMs: MIGRATION_DEADLINE_MS })
  try {
    await checkServer(engine, session)
    // A process that froze while it had the lock must not keep the others from starting.
    if (engine.shared) await session.query(`set idle_session_timeout = '60s'`)
    await session.query(`select pg_advisory_lock(hashtextextended('turnkeep.migrations', 0))`)
    await createSchemas(session)
    return session
  } catch (error) {
    await session.close()
    throw error
  }
}

export async function migrateTo(db: Queryable, version: number): Promise<void> {
  await db.query(
    'create table if not exists turnkeep.migrations (version integer primary key, at timestamptz not null default now())',
  )
  const stored = await schemaVersion(db)
  if (stored > SCHEMA_VERSION) {
    throw new SetupError(
      `The database has schema version ${stored}, which is newer than this Turnkeep's ${SCHEMA_VERSION}: upgrade Turnkeep.`,
    )
  }
  for (const [index, statements] of migrations.slice(0, version).entries()) {
    if (index < stored) continue
    // Statements sent together are one transaction.
    await db.query(`${statements}; insert into turnkeep.migrations (version) values (${index + 1})`)
  }
}

/** Brings the schema up to date and then runs `alsoUnderLock`. */
export async function migrate(engine: Engine, alsoUnderLock: () => Promise<void>): Promise<void> {
  const session = await lockSchema(engine)
  try {
    await migrateTo(session, SCHEMA_VERSION)
    await alsoUnderLock()
  } finally {
    await session.close()
  }
}
