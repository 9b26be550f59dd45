/**
 * A backup is gzipped lines of JSON: a header, the rows of each of its tables in turn, and the SHA-256 of all
 * lines before. A row is a list of its values in Postgres's text form, which every version reads alike.
 */
import { createHash } from 'node:crypto'
import { pipeline, Readable } from 'node:stream'
import { createGunzip, createGzip } from 'node:zlib'
import { SetupError } from '@turnkeep/contracts'
import { z } from 'zod'

export const FORMAT = { format: 'turnkeep-backup', version: 1 } as const

const FormatMarker = z.object({ format: z.literal(FORMAT.format), version: z.int() })

const Header = FormatMarker.extend({
  /** The number of migrations that had been applied to the database. */
  schema: z.int().min(1),
  takenAt: z.iso.datetime(),
  tables: z.array(z.object({ name: z.string(), columns: z.array(z.string()), rows: z.int().min(0) })),
  sequences: z.record(z.string(), z.string()),
})
export type BackupHeader = z.infer<typeof Header>
export type SavedTable = BackupHeader['tables'][number]

export interface Progress {
  rows: number
  total: number
}

export type Bytes = AsyncIterable<Uint8Array>

const BATCH_CHARACTERS = 1_000_000

export const rowsIn = ({ tables }: BackupHeader): number => tables.reduce((sum, { rows }) => sum + rows, 0)

const checksumLine = (sha256: string): string => JSON.stringify({ sha256 })

/** Pipes `source` through `step`. A failure of either reaches the reader of the result. */
const pipeThrough = (source: AsyncIterable<unknown>, step: NodeJS.ReadWriteStream & Readable): Readable =>
  pipeline(Readable.from(source, { objectMode: false }), step, () => {})

/** `texts` are whole lines, the header first. */
export function encode(texts: AsyncIterable<string>): Readable {
  async function* withChecksum(): AsyncGenerator<string> {
    const hash = createHash('sha256')
    for await (const text of texts) {
      hash.update(text)
      yield text
    }
    yield `${checksumLine(hash.digest('hex'))}\n`
  }
  return pipeThrough(withChecksum(), createGzip({ level: 3 }))
}

const damaged = (how: string): SetupError => new SetupError(`The backup is damaged: ${how}.`)
const noBackup = (): SetupError => new SetupError('This is no Turnkeep backup, or its start is damaged.')

async function* linesOf(bytes: Bytes): AsyncGenerator<string> {
  let rest = ''
  let isAtStart = true
  try {
    for await (const text of pipeThrough(bytes, createGunzip({ chunkSize: 262_144 })).setEncoding('utf8')) {
      isAtStart = false
      const lines = String(text).split('\n')
      lines[0] = rest + lines[0]
      rest = lines.pop() ?? ''
      yield* lines
    }
  } catch (error) {
    if (!(error instanceof Error && 'code' in error && String(error.code).startsWith('Z_'))) throw error
    if (error.code === 'Z_BUF_ERROR') throw damaged('it is cut off')
    throw isAtStart && error.message.includes('header') ? noBackup() : damaged(error.message)
  }
  if (rest !== '') yield rest
}

function parseHeader(line: string): BackupHeader {
  let json: unknown
  try {
    json = JSON.parse(line)
  } catch {
    throw noBackup()
  }
  const version = FormatMarker.safeParse(json).data?.version
  if (version !== undefined && version > FORMAT.version)
    throw new SetupError(`The backup has format ${version}, which is newer than this Turnkeep: upgrade it.`)
  const header = Header.safeParse(json).data
  if (!header) throw noBackup()
  return header
}

export interface BackupReader {
  onHeader?(header: BackupHeader): Promise<void> | void
  /** Each row is a JSON list. */
  onRows?(table: SavedTable, rows: string[]): Promise<void>
  onProgress?(progress: Progress): void
}

/**
 * Reads the backup to its end. The checksum comes last, so the backup is known to be intact only once this resolves.
 */
export async function readBackup(bytes: Bytes, reader: BackupReader = {}): Promise<BackupHeader> {
  const lines = linesOf(bytes)
  const hash = createHash('sha256')
  async function next(): Promise<string> {
    const { done, value } = await lines.next()
    if (done) throw damaged('it is cut off')
    hash.update(value).update('\n')
    return value
  }

  try {
    const header = parseHeader(await next())
    await reader.onHeader?.(header)
    const total = rowsIn(header)
    let rows = 0
    for (const table of header.tables) {
      for (let left = table.rows; left > 0; ) {
        const batch: string[] = []
        for (let size = 0; left > 0 && size < BATCH_CHARACTERS; left--) {
          const line = await next()
          batch.push(line)
          size += line.length
        }
        await reader.onRows?.(table, batch)
        rows += batch.length
        reader.onProgress?.({ rows, total })
      }
    }
    const expected = checksumLine(hash.copy().digest('hex'))
    if ((await next()) !== expected) throw damaged('its checksum does not match')
    if (!(await lines.next()).done) throw damaged('something follows its end')
    return header
  } finally {
    await lines.return(undefined)
  }
}
