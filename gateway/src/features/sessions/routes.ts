import {
  API_PREFIX,
  type Config,
  Credential,
  consoleUrlOf,
  OIDC_PATH,
  SESSION_PATH,
  type SignInWays,
} from '@turnkeep/contracts'
import { Effect } from 'effect'
import { refuse } from '../../access/refusal.ts'
import { redeemLink, verifyToken } from '../../core/api/authenticate.ts'
import { checkInput, parseJson } from '../../core/api/input.ts'
import { RateLimit } from '../../core/api/rate-limit.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { jsonResponse } from '../../core/api/respond.ts'
import type { HttpRoute } from '../../core/api/route.ts'
import { readBody } from '../../core/api/route.ts'
import { refuseForgery, setSessionCookie } from '../../core/api/session-cookie.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { closeSession, openSession } from './opening.ts'

const LARGEST_CREDENTIAL = 8192

function waysOf(config: Config): SignInWays {
  const { oidc } = config.signIn
  if (!oidc) return { oidc: null }
  return {
    oidc: {
      label: oidc.label ?? new URL(oidc.issuer).host,
      url: consoleUrlOf(config) + API_PREFIX + OIDC_PATH,
    },
  }
}

/** Another page must not sign the browser in either, or what its user then typed would be somebody else's. */
const signIn = Effect.fnUntraced(function* (exchange: Exchange) {
  const forgery = refuseForgery(exchange.env.incoming)
  if (forgery) return yield* forgery
  const body = yield* readBody(exchange, LARGEST_CREDENTIAL, () =>
    refuse('too_large', 'This is too long to be a token or a link.'),
  )
  const { token, link = '' } = yield* checkInput(Credential, yield* parseJson(body))
  const caller = yield* token === undefined ? redeemLink(link) : verifyToken(token)
  yield* (yield* RateLimit).spend(caller)
  if (caller.principal.role === 'executor')
    return yield* refuse('forbidden', 'An executor’s token cannot sign in.')
  const lifeMs = (yield* ActiveConfig).config.signIn.sessionLife
  const expiresAt = yield* openSession(exchange, caller, { by: token ? 'token' : 'link', lifeMs })
  return jsonResponse(exchange, { expiresAt: expiresAt.toISOString() }, 201)
})

const signOut = Effect.fnUntraced(function* (exchange: Exchange) {
  const forgery = refuseForgery(exchange.env.incoming)
  if (forgery) return yield* forgery
  yield* closeSession(exchange)
  setSessionCookie(exchange, (yield* ActiveConfig).config)
  return jsonResponse(exchange, {})
})

const path = API_PREFIX + SESSION_PATH

export const sessionRoutes: readonly HttpRoute[] = [
  {
    method: 'GET',
    path,
    handle: (exchange) => ActiveConfig.useSync(({ config }) => jsonResponse(exchange, waysOf(config))),
  },
  { method: 'POST', path, handle: signIn },
  { method: 'DELETE', path, handle: signOut },
]
