/**
 * Sends several prepared statements as one request and gets one answer, through pg's interface for custom queries.
 * Both engines use it.
 *
 * pg's own pipeline mode does not replace this. It ends each statement with a Sync message, so the statements behind
 * a failed one still run. The server also describes the columns and writes to the socket for each statement: a
 * transaction of 4 to 10 small statements took 1.3 to 1.4 times as long, and 2 to 2.8 times as much of Node's CPU.
 */
import pg from 'pg'
import { parse as parseArray } from 'postgres-array'
import { fieldName, type QueryResult, type Statement } from '../engine.ts'

/** The id of the type `text[]`. */
const TEXT_ARRAY = 1009

/** For each connection. Any further statement is planned each time. */
const MAX_PREPARED = 400

interface Shape {
  columns: { name: string; parse(text: string): unknown }[]
  blankRow: Record<string, unknown>
}

/** A prepared statement. It has a `shape` once the server has run it. */
interface Prepared {
  name: string
  shape?: Shape
}

const NO_COLUMNS: Shape = { columns: [], blankRow: {} }

/** pg exports how it writes parameters, but its types do not say so. */
const { prepareValue } = (pg as unknown as { utils: { prepareValue(value: unknown): string | null } }).utils

function shapeOf(fields: pg.FieldDef[]): Shape {
  const columns = fields.map(({ name, dataTypeID }) => ({
    name: fieldName(name),
    // pg's own parser of `text[]` goes by characters, which takes a quarter of a second for the parts of a long reply.
    parse:
      dataTypeID === TEXT_ARRAY ? (text: string) => parseArray(text) : pg.types.getTypeParser(dataTypeID),
  }))
  return { columns, blankRow: Object.fromEntries(columns.map(({ name }) => [name, null])) }
}

function rowOf({ columns, blankRow }: Shape, fields: (string | null)[]): Record<string, unknown> {
  const row = { ...blankRow }
  columns.forEach(({ name, parse }, index) => {
    const text = fields[index]
    if (typeof text === 'string') row[name] = parse(text)
  })
  return row
}

interface Step extends Prepared {
  text: string
  values: (string | null)[]
}

class Batch implements pg.Submittable {
  private readonly results: QueryResult[] = []
  private rows: QueryResult['rows'] = []
  private readonly steps: Step[]
  /** pg wraps this callback to enforce its query time-out. */
  callback: (error: Error | null, results: QueryResult[]) => void

  constructor(steps: Step[], callback: Batch['callback']) {
    this.steps = steps
    this.callback = callback
  }

  submit(connection: pg.Connection): void {
    connection.stream.cork()
    for (const { name, shape, text, values } of this.steps) {
      if (!shape) {
        // An earlier batch that failed may have left a statement of this name behind.
        connection.close({ type: 'S', name }, true)
        connection.parse({ name, text, types: [] }, true)
      }
      connection.bind({ statement: name, values }, true)
      if (!shape) connection.describe({ type: 'P', name: '' }, true)
      connection.execute(null, true)
    }
    connection.sync()
    connection.stream.uncork()
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    const step = this.steps[this.results.length]
    if (step) step.shape = shapeOf(fields)
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    this.rows.push(rowOf(this.steps[this.results.length]?.shape ?? NO_COLUMNS, fields))
  }

  /** `text` is such as `COMMIT`, `UPDATE 2` or `INSERT 0 1`. */
  handleCommandComplete({ text }: { text: string }): void {
    const words = text.split(' ')
    this.results.push({ command: words[0] ?? '', rowCount: Number(words.at(-1)) || 0, rows: this.rows })
    this.rows = []
  }

  handleError(error: Error): void {
    this.callback(error, [])
  }

  handleReadyForQuery(): void {
    this.callback(null, this.results)
  }
}

const preparedBy = new WeakMap<pg.Client, Map<string, Prepared>>()

/** If a statement fails, the whole call rejects and the later statements do not run. */
export async function runBatch(client: pg.Client, statements: readonly Statement[]): Promise<QueryResult[]> {
  const prepared = preparedBy.get(client) ?? new Map<string, Prepared>()
  preparedBy.set(client, prepared)
  const steps = statements.map(({ text, values }): Step => {
    if (!prepared.has(text) && prepared.size < MAX_PREPARED) prepared.set(text, { name: `s${prepared.size}` })
    return { name: '', ...prepared.get(text), text, values: values.map((value) => prepareValue(value)) }
  })
  const results = await new Promise<QueryResult[]>((resolve, reject) => {
    client.query(new Batch(steps, (error, results) => (error ? reject(error) : resolve(results))))
  })
  for (const { text, shape = NO_COLUMNS } of steps) {
    const statement = prepared.get(text)
    if (statement) statement.shape = shape
  }
  return results
}

/** Whether a prepared statement failed because a change to the schema has changed the columns that it returns. */
export function isStalePrepared(error: unknown): error is pg.DatabaseError {
  return error instanceof pg.DatabaseError && error.routine === 'RevalidateCachedQuery'
}

/** Each statement is prepared anew at its next use. */
export function forgetPrepared(client: pg.Client): void {
  for (const statement of preparedBy.get(client)?.values() ?? []) statement.shape = undefined
}

/** Runs a text that is not prepared, as `Queryable.query` describes. */
export async function runQuery(
  client: pg.Client,
  text: string,
  values: readonly unknown[] = [],
): Promise<QueryResult> {
  const results = [await client.query(text, [...values])].flat()
  const last = results.at(-1)
  return { command: last?.command ?? '', rowCount: last?.rowCount ?? 0, rows: results.flatMap((r) => r.rows) }
}
