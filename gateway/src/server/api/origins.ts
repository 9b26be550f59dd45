import type { IncomingMessage } from 'node:http'
import { type Config, quote } from '@turnkeep/contracts'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { requestedHost } from '../../core/api/proxies.ts'

/** Browsers say which page is calling. Only this server's own pages and the listed ones may. */
export function refuseOrigin(config: Config, request: IncomingMessage): Refusal | undefined {
  const { origin } = request.headers
  if (origin === undefined || config.allowedOrigins.includes(origin)) return undefined
  if ([config.publicUrl, config.consoleUrl].some((url) => url && new URL(url).origin === origin))
    return undefined
  if (URL.canParse(origin) && new URL(origin).host === requestedHost(request, config)) return undefined
  return refuse(
    'origin_not_allowed',
    `Pages on ${quote(origin)} may not call this server. Add it to allowedOrigins.`,
  )
}
