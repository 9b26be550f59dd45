/** Opens the database, PostgreSQL or embedded, and offers what the gateway uses of it. */
import type { Readable } from 'node:stream'
import { SetupError } from '@turnkeep/contracts'
import { dump } from './backup/dump.ts'
import { groupCommits } from './commit-groups.ts'
import { watchDisk } from './disk-watch.ts'
import { embeddedEngine } from './embedded/engine.ts'
import { type Engine, OutageError } from './engine.ts'
import { migrate } from './migrate.ts'
import { type NodeSession, type NodeSessionOptions, openNodeSession } from './node-session.ts'
import { postgresEngine } from './postgres/engine.ts'
import { describeUrl, passwordsIn } from './postgres/settings.ts'
import { explainSetupFailure } from './postgres/setup-errors.ts'
import type { ConversationState } from './queries/conversation-state.ts'
import { createQueue, type Queue } from './queue.ts'
import { rememberReads } from './remembered-reads.ts'
import { type ChangeListener, Handle } from './sql.ts'
import { standalone } from './standalone.ts'
import type { Sql } from './tables.ts'
import { readAtOneMoment, type SqlTransaction, transaction } from './transaction.ts'

export type DatabaseLocation = { url: string; poolSize?: number | undefined } | { dataDir: string }

export interface Database {
  /** The database's address or folder, without credentials. */
  readonly description: string
  /** Whether other processes can be using it. */
  readonly shared: boolean
  /** For single statements. Never use it inside `transaction`: the embedded database has one connection. */
  readonly sql: Sql
  /** Gives a read's last answer, which may be outdated. Whoever acts on it must read again through `tx.remembered`. */
  readonly lastSeen: Sql
  readonly queue: Queue
  /**
   * `work` may await nothing but SQL. After an `OutageError`, the transaction may still have committed. With
   * `unchanged`, it commits only if that conversation is still in that state.
   */
  transaction<T>(work: (transaction: SqlTransaction) => Promise<T>, unchanged?: ConversationState): Promise<T>
  /** For a view that is built from several statements, which a commit between two of them would otherwise tear. */
  readAtOneMoment<T>(read: (db: Sql) => Promise<T>): Promise<T>
  openNodeSession(node: NodeSessionOptions): Promise<NodeSession>
  /** From a write that found no space until there is space again. */
  isDiskFull(): boolean
  /** Everything as of one moment, as the bytes of a backup. */
  backup(): Readable
  close(): Promise<void>
}

export function describeLocation(location: DatabaseLocation): string {
  return 'url' in location ? describeUrl(location.url) : location.dataDir
}

/** What must be masked wherever text is shown or stored. */
export function secretsOfLocation(location: DatabaseLocation): string[] {
  return 'url' in location ? [location.url, ...passwordsIn(location.url)] : []
}

export async function openEngine(
  location: DatabaseLocation,
  onError: (error: unknown) => void,
): Promise<Engine> {
  return 'url' in location
    ? postgresEngine(location.url, { poolSize: location.poolSize, onWarning: onError })
    : embeddedEngine(location.dataDir, onError)
}

/**
 * Connects and migrates. `onError` is called for failures in the background, `onChange` for committed writes, and
 * `onDiskChange` when the disk has become full or has space again.
 */
export async function openDatabase(
  location: DatabaseLocation,
  onError: (error: unknown) => void,
  onChange: ChangeListener = () => {},
  onDiskChange: (isFull: boolean) => void = () => {},
): Promise<Database> {
  const description = describeLocation(location)
  // A full disk is reported once, and not again by each thing that fails because of it.
  function onOtherError(error: unknown): void {
    if (!(error instanceof OutageError && disk.isFull())) onError(error)
  }
  const engine = await openEngine(location, onOtherError)
  const disk = watchDisk(engine, onDiskChange)
  const queue = createQueue(engine, onOtherError)
  async function close(): Promise<void> {
    disk.stop()
    await queue.stop()
    await engine.close()
  }

  try {
    await migrate(engine, queue.start)
  } catch (error) {
    await close()
    if (disk.isFull())
      throw new SetupError(`The disk of the database (${description}) is full: free some space.`)
    throw engine.shared ? explainSetupFailure(error, description) : error
  }

  const { run, read } = standalone(engine)
  const reads = rememberReads()
  const context = { engine, onChange, reads, commitInGroup: groupCommits(engine) }
  return {
    description,
    shared: engine.shared,
    sql: new Handle(run, { runCompiled: read, onChange }),
    lastSeen: new Handle(run, {
      runCompiled: async (each) => reads.assume(each)?.result ?? reads.refresh(each, read),
    }),
    queue,
    transaction: (work, unchanged) => transaction(context, work, unchanged),
    readAtOneMoment: (read) => readAtOneMoment(context, read),
    openNodeSession: (node) => openNodeSession(engine, node),
    isDiskFull: disk.isFull,
    backup: () => dump(engine),
    close,
  }
}
