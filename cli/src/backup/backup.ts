/**
 * `turnkeep backup` writes a temporary file, and renames it only once it is verified to its end and synced to disk.
 */
import { randomUUID } from 'node:crypto'
import { existsSync, rmSync } from 'node:fs'
import { type FileHandle, open, rename, stat } from 'node:fs/promises'
import { dirname } from 'node:path'
import { API_PREFIX, BACKUP_PATH, Problem, withoutEndSlash } from '@turnkeep/contracts'
import { readBackup, rowsIn } from '@turnkeep/gateway'
import { CommandError, exitCodes } from '../exit.ts'
import type { RemoteFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { locate } from '../remote/locate.ts'
import { secretKeyFile } from '../serve/secret-keys.ts'
import { printable } from '../terminal/text.ts'
import { formatCount, progressLine } from './progress.ts'

const reasonOf = (error: unknown): string =>
  error instanceof Error ? (error.cause ? reasonOf(error.cause) : error.message) : String(error)

const interruptedError = (error: unknown): CommandError =>
  new CommandError('unreachable', `The backup broke off, and nothing was saved (${reasonOf(error)}).`)

async function requestBackup(flags: RemoteFlags): Promise<AsyncIterable<Uint8Array>> {
  const { url, token, fetch: send = fetch } = locate(flags, process.env.TURNKEEP_TOKEN)
  const response = await send(withoutEndSlash(url) + API_PREFIX + BACKUP_PATH, {
    headers: { authorization: `Bearer ${token}` },
    redirect: 'manual',
  }).catch((error: unknown) => Promise.reject(interruptedError(error)))
  if (response.ok && response.body) return response.body
  const problem = Problem.safeParse(await response.json().catch(() => undefined)).data
  throw new CommandError(
    response.status < 500 ? 'refused' : 'unreachable',
    problem?.detail ?? `${url} answered with HTTP ${response.status}.`,
  )
}

/** Makes the rename durable. Not every system can sync a folder. */
async function syncFolder(path: string): Promise<void> {
  const folder = await open(path).catch(() => undefined)
  await folder?.sync().catch(() => {})
  await folder?.close()
}

export async function backup(file: string, flags: RemoteFlags): Promise<void> {
  await connect(flags)
  const failToWrite = (error: unknown): Promise<never> =>
    Promise.reject(new CommandError('setup', `Cannot write ${file} (${reasonOf(error)}).`))
  if ((await stat(file).catch(() => undefined))?.isFile() === false) await failToWrite('it is not a file')

  const partialFile = `${file}.${randomUUID().slice(0, 8)}.partial`
  process.on('exit', () => rmSync(partialFile, { force: true }))
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(exitCodes.interrupted))
  const handle: FileHandle = await open(partialFile, 'wx', 0o600).catch(failToWrite)
  const line = progressLine()
  let bytes = 0
  async function* savedChunks(): AsyncGenerator<Uint8Array> {
    for await (const chunk of await requestBackup(flags)) {
      await handle.appendFile(chunk).catch(failToWrite)
      bytes += chunk.length
      yield chunk
    }
  }

  const header = await readBackup(savedChunks(), { onProgress: (progress) => line.show('Saving', progress) })
    .catch((error: unknown) =>
      Promise.reject(error instanceof CommandError ? error : interruptedError(error)),
    )
    .finally(line.clear)
  await handle.sync().catch(failToWrite)
  await handle.close()
  await rename(partialFile, file).catch(failToWrite)
  await syncFolder(dirname(file))
  const size = bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`
  console.log(printable(`Saved ${formatCount(rowsIn(header))} rows in ${file} (${size}).`))
  const keyFile = secretKeyFile(flags.dataDir)
  if (existsSync(keyFile) && !process.env.TURNKEEP_SECRET_KEY)
    console.log(
      printable(
        `Its credentials are encrypted with the key in ${keyFile}. Keep a copy of that, apart from it.`,
      ),
    )
}
