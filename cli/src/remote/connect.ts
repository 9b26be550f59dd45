import { type Client, type ClientOptions, createClient, type Output, TurnkeepError } from '@turnkeep/client'
import { CommandError } from '../exit.ts'
import type { RemoteFlags } from '../flags.ts'
import { tokenFile } from '../serve/local-server.ts'
import { locate } from './locate.ts'

export interface Remote {
  url: string
  client: Client
  me: Output<'me.get'>
}

/** A server that cannot be reached at first is reported after this long. Later calls retry for longer. */
const FIRST_CONTACT_MS = 1500

function clientFor(server: ClientOptions): Client {
  try {
    return createClient(server)
  } catch (error) {
    if (!(error instanceof TypeError)) throw error
    throw new CommandError('usage', `${error.message} Check TURNKEEP_URL and TURNKEEP_TOKEN.`)
  }
}

export async function connect(flags: RemoteFlags, options?: Pick<ClientOptions, 'timeout'>): Promise<Remote> {
  // A reader such as `head` may close the pipe once it has enough.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error
    process.exit()
  })
  const token = process.env.TURNKEEP_TOKEN
  const server = locate(flags, token)
  const client = clientFor({ ...server, ...options })
  try {
    return { url: server.url, client, me: await client.me.get({}, { retryFor: FIRST_CONTACT_MS }) }
  } catch (error) {
    if (token || !(error instanceof TurnkeepError && error.code === 'unauthorized')) throw error
    throw new CommandError(
      'unauthorized',
      `The server does not take the token in ${tokenFile(flags.dataDir)}: set TURNKEEP_TOKEN as it was set for the server.`,
    )
  }
}
