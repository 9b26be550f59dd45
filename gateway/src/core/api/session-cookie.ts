/** The console's cookie. A browser adds it to requests from other pages too, so this also decides which requests may use it. */
import type { IncomingMessage } from 'node:http'
import { API_PREFIX, basePathOf, type Config, consoleUrlOf } from '@turnkeep/contracts'
import { parse, serialize } from 'hono/utils/cookie'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { cameOverHttps } from './proxies.ts'
import type { Exchange } from './respond.ts'

const PLAIN_NAME = 'turnkeep_session'
/** Browsers take a cookie with this prefix only over https, and never from a sibling domain. */
const SECURE_NAME = `__Host-${PLAIN_NAME}`

/** Over https the plain name does not count, since a sibling domain could have set it to a session of its own. */
export function sessionSecret({ headers }: IncomingMessage): string | undefined {
  if (headers.cookie === undefined) return undefined
  const cookies = parse(headers.cookie)
  const isSecure = headers.origin?.startsWith('https:') ?? headers['x-forwarded-proto'] === 'https'
  return cookies[SECURE_NAME] || (!isSecure && cookies[PLAIN_NAME]) || undefined
}

/** A gateway speaks plain HTTP, so only the browser, the proxy or the config can tell whether https was used. */
function isOverHttps(request: IncomingMessage, config: Config): boolean {
  const { headers } = request
  if (headers.origin !== undefined) return headers.origin.startsWith('https:')
  return cameOverHttps(request, config) || (consoleUrlOf(config)?.startsWith('https:') ?? false)
}

/**
 * A cookie goes to every port of its host, so its path is the API's. Left out, the path is the request's folder as the
 * browser sees it, with any proxy's path before it. That is right for all but the identity provider's callback.
 */
function plainCookiePath({ method }: IncomingMessage, config: Config): string | undefined {
  return method === 'GET' ? basePathOf(consoleUrlOf(config)) + API_PREFIX : undefined
}

/** With no session, it removes the cookie. */
export function setSessionCookie(
  { env: { incoming, outgoing } }: Exchange,
  config: Config,
  session?: { secret: string; expiresAt: Date },
): void {
  const secure = isOverHttps(incoming, config)
  const cookie = serialize(secure ? SECURE_NAME : PLAIN_NAME, session?.secret ?? '', {
    httpOnly: true,
    sameSite: 'Strict',
    secure,
    // `__Host-` requires `/`.
    path: secure ? '/' : plainCookiePath(incoming, config),
    maxAge: session ? Math.max(0, Math.ceil((session.expiresAt.getTime() - Date.now()) / 1000)) : 0,
  })
  outgoing.appendHeader('set-cookie', cookie)
}

/**
 * SameSite lets the cookie through from other ports and sibling domains, so the request must show that it is the
 * console's own. Whether its Origin is allowed has been checked before.
 */
export function refuseForgery({ method, headers }: IncomingMessage): Refusal | undefined {
  const site = headers['sec-fetch-site'] ?? 'none'
  if (site !== 'same-origin' && site !== 'none') {
    return refuse('origin_not_allowed', 'Only the console’s own pages may use its cookie. Send a token.')
  }
  const isRead = (method === 'GET' || method === 'HEAD') && headers.upgrade?.toLowerCase() !== 'websocket'
  if (!isRead && headers.origin === undefined) {
    return refuse(
      'origin_not_allowed',
      'With the console’s cookie, this needs an Origin header. Send a token.',
    )
  }
  // An HTML form on another page can post other content types with no CORS preflight.
  if (method === 'POST' && !/^application\/json\b/i.test(headers['content-type'] ?? '')) {
    return refuse('forbidden', 'With the console’s cookie, send "Content-Type: application/json".')
  }
  return undefined
}
