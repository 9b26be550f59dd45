/** Which server a command calls, and with which token. The data folder's token goes only to its own server. */
import type { ClientOptions } from '@turnkeep/client'
import { CommandError } from '../exit.ts'
import { DEFAULT_HOST, DEFAULT_PORT, invocation, type RemoteFlags } from '../flags.ts'
import { isServing } from '../serve/address.ts'
import { readLocalServer } from '../serve/local-server.ts'

function isSameServer(a: string, b: string): boolean {
  return URL.canParse(a) && URL.canParse(b) && new URL(a).href === new URL(b).href
}

function readLocal(dataDir: string): ReturnType<typeof readLocalServer> {
  try {
    return readLocalServer(dataDir)
  } catch {
    throw new CommandError(
      'usage',
      `Cannot read the data folder ${dataDir}: run this as the server’s user, or set TURNKEEP_URL and TURNKEEP_TOKEN.`,
    )
  }
}

/**
 * Checks before each request that the server still runs. A chat may outlast it, and another process may take its
 * port.
 */
function whileServing(dataDir: string, url: string, token: string): ClientOptions {
  return {
    url,
    token,
    async fetch(input, init) {
      if (!isServing(dataDir, url)) throw new Error(`the server of the data folder ${dataDir} has stopped`)
      return fetch(input, init)
    },
  }
}

export function locate({ url, dataDir }: RemoteFlags, token: string | undefined): ClientOptions {
  if (url && token) return { url, token }
  const local = readLocal(dataDir)
  if (token && local.url) return whileServing(dataDir, local.url, token)
  if (token) return { url: `http://${DEFAULT_HOST}:${DEFAULT_PORT}`, token }
  if (local.url && local.token && isSameServer(url ?? local.url, local.url)) {
    return whileServing(dataDir, local.url, local.token)
  }
  if (!url && !local.url) {
    throw new CommandError(
      'unreachable',
      `No server has run with the data folder ${dataDir}: start one with "${invocation()} serve", or set TURNKEEP_URL and TURNKEEP_TOKEN.`,
    )
  }
  const why = local.url && local.token ? ` The one in ${dataDir} is sent only to ${local.url}.` : ''
  throw new CommandError('unauthorized', `Set TURNKEEP_TOKEN to a token of that server.${why}`)
}
