/** What all parts of the connector share: the REST client, and the caches of channels, people and nonces. */
import { API } from '@discordjs/core'
import { REST } from '@discordjs/rest'
import type { DiscordConfig, SurfaceContext } from '@turnkeep/contracts'
import { Channels } from './channels.ts'
import { Nonces } from './nonces.ts'
import { People } from './people.ts'

const MAX_RATE_LIMIT_WAIT_MS = 5000

export interface Bot {
  context: SurfaceContext<DiscordConfig>
  api: API
  channels: Channels
  people: People
  nonces: Nonces
}

/** The SDK forgets its token at a 401, and then fails with an error that hides the cause. */
class Rest extends REST {
  override setToken(token: string | null): this {
    return token === null ? this : super.setToken(token)
  }
}

export function openBot(context: SurfaceContext<DiscordConfig>): Bot {
  const { botToken, apiUrl, delivery } = context.options
  const rest = new Rest({
    ...(apiUrl && { api: apiUrl.replace(/(\/v10)?\/*$/, '') }),
    version: '10',
    timeout: delivery.timeout,
    // The outbox does the retrying and the waiting for writes, so that both survive a restart.
    retries: 0,
    rejectOnRateLimit: ({ method, route, retryAfter }) =>
      retryAfter > MAX_RATE_LIMIT_WAIT_MS ||
      (route.startsWith('/channels') && method.toUpperCase() !== 'GET'),
  })
  const api = new API(rest.setToken(botToken))
  return { context, api, channels: new Channels(api), people: new People(api), nonces: new Nonces() }
}
