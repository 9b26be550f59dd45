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
import { jsonResponse } from '../../core/api/respond.ts'
import { type App, type Exchange, readBody, type Serve } from '../../core/api/route.ts'
import { refuseForgery, setSessionCookie } from '../../core/api/session-cookie.ts'
import { Self } from '../../core/node/node.ts'
import { addOidc } from './oidc/routes.ts'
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
  const lifeMs = (yield* Self).config.signIn.sessionLife
  const expiresAt = yield* openSession(exchange, caller, { by: token ? 'token' : 'link', lifeMs })
  return jsonResponse(exchange, { expiresAt: expiresAt.toISOString() }, 201)
})

const signOut = Effect.fnUntraced(function* (exchange: Exchange) {
  const forgery = refuseForgery(exchange.env.incoming)
  if (forgery) return yield* forgery
  yield* closeSession(exchange)
  setSessionCookie(exchange, (yield* Self).config)
  return jsonResponse(exchange, {})
})

export function addSessions(app: App, serve: Serve): void {
  const path = API_PREFIX + SESSION_PATH
  app.get(
    path,
    serve.anyone((exchange) => Self.useSync(({ config }) => jsonResponse(exchange, waysOf(config)))),
  )
  app.post(path, serve.anyone(signIn))
  app.delete(path, serve.anyone(signOut))
  addOidc(app, serve)
}
