/** The interface that PostgreSQL and the embedded database both implement. Code that uses it works on both. */

export interface QueryResult<Row = Record<string, unknown>> {
  command: string
  rowCount: number
  rows: Row[]
}

export const NO_RESULT: QueryResult = { command: '', rowCount: 0, rows: [] }

export interface Queryable {
  /**
   * Without values, `text` may hold several statements, and the result has the rows of all.
   * Statements that are given without waiting run in that order.
   */
  query(text: string, values?: readonly unknown[]): Promise<QueryResult>
}

export interface Statement {
  text: string
  values: readonly unknown[]
  /** For a statement whose one value is a JSON array: a group of commits runs it once, for all their items, at this stage. */
  mergesAt?: MergeStage | undefined
  /** It only checks an assumption, so a group of commits runs it once. */
  isCheck?: boolean
  /** A transaction may assume that this read finds nothing, without having run it. */
  isUsuallyEmpty?: boolean
}

/** In the order in which they run. The statements that do not merge come after `fence`. */
export const MERGE_STAGES = ['fence', 'transcript', 'spending'] as const
export type MergeStage = (typeof MERGE_STAGES)[number]

export const withoutValues = (text: string): Statement => ({ text, values: [] })

/** Turns a column's name into camel case, such as `workspace_id` into `workspaceId`. */
export function fieldName(column: string): string {
  return column.replace(/_+(.)/g, (_, letter: string) => letter.toUpperCase())
}

/** Lent to one borrower at a time. Its `search_path` is `turnkeep`, so table names need no schema. */
export interface Connection extends Queryable {
  /** Runs the statements in order, in one round trip. If one fails, the call fails. Rows have camel-case keys. */
  batch(statements: readonly Statement[]): Promise<QueryResult[]>
  /**
   * Pass `isDirty` if the connection may be inside a transaction. It is then reset or closed before any further use.
   */
  release(isDirty?: boolean): void
}

/** A dedicated connection, which stays open for as long as its advisory locks should last. */
export interface Session extends Queryable {
  close(): Promise<void>
}

export interface SessionOptions {
  /** How long a statement may take. */
  deadlineMs: number
  onNotification?(payload: string): void
  /** Called when the connection has ended, which also releases its locks. */
  onEnd?(): void
}

export interface Engine {
  /** Whether other processes can be using the same database. */
  readonly shared: boolean
  connect(): Promise<Connection>
  openSession(options: SessionOptions): Promise<Session>
  /** Sets the one listener that is called when a write has failed because the database's disk is full. */
  onDiskFull(listener: () => void): void
  /** Rejects unless the database's files can grow. After a full disk, the embedded database works again only then. */
  checkSpace(): Promise<void>
  close(): Promise<void>
}

/** The database is away, overloaded or blocked. Trying again may work, and a write may have committed. */
export class OutageError extends Error {
  override readonly name = 'OutageError'
  readonly isDiskFull: boolean = false
}

export class DiskFullError extends OutageError {
  override readonly isDiskFull = true
}

/** PostgreSQL's SQLSTATE for a write that found no space. */
export const DISK_FULL_STATE = '53100'

/** The server cancelled a statement that ran too long. Unlike after an outage, trying again may never help. */
export class StatementTimeoutError extends Error {
  override readonly name = 'StatementTimeoutError'
}

const MAX_STATEMENT_MS = 3_600_000

/** A connection for one long transaction. Closing it rolls back whatever is open. */
export async function openExclusive(engine: Engine): Promise<Session> {
  if (engine.shared) return engine.openSession({ deadlineMs: MAX_STATEMENT_MS })
  const { query, release } = await engine.connect()
  return { query, close: async () => release(true) }
}
