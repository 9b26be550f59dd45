import { createReadStream, existsSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { restoreDatabase, rowsIn } from '@turnkeep/gateway'
import { CommandError } from '../exit.ts'
import { invocation } from '../flags.ts'
import { formatTime } from '../terminal/text.ts'
import { formatCount, progressLine } from './progress.ts'

interface RestoreFlags {
  dataDir: string
  databaseUrl?: string
  resume?: boolean
}

const STEPS = { checking: 'Checking', restoring: 'Restoring' }

async function* read(file: string): AsyncGenerator<Uint8Array> {
  const stream = createReadStream(file)
  try {
    yield* stream
  } catch (error) {
    if (error !== stream.errored || !(error instanceof Error)) throw error
    throw new CommandError('setup', `Cannot read ${file} (${error.message}).`)
  }
}

export async function restore(file: string, { dataDir, databaseUrl, resume }: RestoreFlags): Promise<void> {
  if (existsSync(file) && !statSync(file).isFile())
    throw new CommandError('usage', `${file} is no regular file. A restore needs one, as it reads it twice.`)
  const line = progressLine()
  const header = await restoreDatabase(databaseUrl ? { url: databaseUrl } : { dataDir: resolve(dataDir) }, {
    open: () => read(file),
    isHeld: !resume,
    onProgress: (step, progress) => line.show(STEPS[step], progress),
  }).finally(line.clear)
  console.log(`Restored ${formatCount(rowsIn(header))} rows as they were at ${formatTime(header.takenAt)}.`)
  console.log(
    resume
      ? 'Its pending work goes on as soon as a server starts.'
      : `It is held, because its pending work may have run since. Start a server, look at "${invocation()} hold", and then run "${invocation()} hold release".`,
  )
  if (databaseUrl && !process.env.TURNKEEP_DATABASE_URL) {
    console.log(
      'Put its URL in .env as TURNKEEP_DATABASE_URL: a server that starts without it uses the embedded database.',
    )
  }
}
