import { createReadStream, existsSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { restoreBackup, rowsIn } from '@turnkeep/gateway'
import { CommandError } from '../exit.ts'
import { invocation } from '../flags.ts'
import { findSecretKeys } from '../serve/secret-keys.ts'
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
  const header = await restoreBackup(databaseUrl ? { url: databaseUrl } : { dataDir: resolve(dataDir) }, {
    open: () => read(file),
    isHeld: !resume,
    secretKeys: findSecretKeys(process.env, dataDir, { makesOne: false }),
    onUnreadable(count) {
      line.clear()
      console.error(
        `The backup has ${formatCount(count)} credentials for which there is no key here, so they are left out: people connect again, and signed webhooks need new secrets. All else is restored. To keep them, restore into a new database with TURNKEEP_SECRET_KEY set to the key of the server that made the backup.`,
      )
    },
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
