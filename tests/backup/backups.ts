import { createReadStream, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { type DatabaseLocation, restoreDatabase } from '@turnkeep/db'
import type { Api } from '../rig/api.ts'
import { scratchFolder } from '../rig/databases.ts'

export const download = (api: Api) => fetch(`${api.url}/api/v1/backup`, { headers: api.headers })

export function fileWith(bytes: Uint8Array) {
  const file = join(scratchFolder(), 'saved.backup')
  writeFileSync(file, bytes)
  return file
}

export const bytesOf = async (api: Api) => Buffer.from(await (await download(api)).arrayBuffer())

export const restore = (file: string | URL, into: DatabaseLocation, isHeld = true) =>
  restoreDatabase(into, { open: () => createReadStream(file), isHeld })

/** Each table's rows in a backup, as sorted lines. */
export function tablesIn(bytes: Buffer): Record<string, string[]> {
  const [header, ...lines] = gunzipSync(bytes).toString().split('\n')
  return Object.fromEntries(
    JSON.parse(header).tables.map(({ name, rows }) => [name, lines.splice(0, rows).sort()]),
  )
}
