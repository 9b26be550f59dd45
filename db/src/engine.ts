/** What PostgreSQL and the embedded database both offer. Everything above this file is the same for both. */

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
}

/** `workspaceId` for `workspace_id`. */
export function fieldName(column: string): string {
  return column.replace(/_+(.)/g, (_, letter: string) => letter.toUpperCase())
}

/** RefCounted to one borrower at a time. A table's name needs no schema on it. */
export interface Connection extends Queryable {
  /** Runs them in order, in one round trip. If one fails, the call does. Rows have each column's `fieldName`. */
  batch(statements: readonly Statement[]): Promise<QueryResult[]>
  /** A `spoilt` connection may be inside a transaction, and is not lent again in that state. */
  release(spoilt?: boolean): void
}

/** A connection that is held for as long as its advisory locks should be. */
export interface Session extends Queryable {
  close(): Promise<void>
}

export interface SessionOptions {
  /** How long a statement may take. */
  deadlineMs: number
  onNotification?(payload: string): void
  /** The connection has ended, and its locks with it. */
  onEnd?(): void
}

export interface Engine {
  /** Whether other processes can be using the same database. */
  readonly shared: boolean
  connect(): Promise<Connection>
  openSession(options: SessionOptions): Promise<Session>
  close(): Promise<void>
}

/** The database is away, overloaded or blocked. Trying again may work, and a write may have committed. */
export class OutageError extends Error {
  override readonly name = 'OutageError'
}

/** The server cancelled a statement that ran too long. Unlike after an outage, trying again may never help. */
export class StatementTimeoutError extends Error {
  override readonly name = 'StatementTimeoutError'
}

const LONGEST_STATEMENT_MS = 3_600_000

/** A connection for one long transaction. Closing it rolls back whatever is open. */
export async function openExclusive(engine: Engine): Promise<Session> {
  if (engine.shared) return engine.openSession({ deadlineMs: LONGEST_STATEMENT_MS })
  const { query, release } = await engine.connect()
  return { query, close: async () => release(true) }
}
