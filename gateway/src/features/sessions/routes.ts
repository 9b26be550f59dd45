import {
  API_PREFIX,
  type Config,
  Credential,
  consoleUrlOf,
  LINK_PREVIEW_PATH,
  type LinkPreview,
  LinkSecret,
  OIDC_PATH,
  SESSION_PATH,
  type SignInWays,
} from '@turnkeep/contracts'
import { Effect } from 'effect'
import { refuse } from '../../access/refusal.ts'
import { inBrowser, previewLink, redeemLink, verifyToken } from '../../core/api/authenticate.ts'
import { checkInput, parseJson } from '../../core/api/input.ts'
import { RateLimit } from '../../core/api/rate-limit.ts'
import { checkCredential, countRefusal, queueIfLimited } from '../../core/api/refusal-limit.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { jsonResponse } from '../../core/api/respond.ts'
import type { HttpRoute } from '../../core/api/route.ts'
import { readBody } from '../../core/api/route.ts'
import { refuseForgery, setSessionCookie } from '../../core/api/session-cookie.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { closeSession, openSession } from './opening.ts'

const MAX_CREDENTIAL_BYTES = 8192

function signInWaysOf(config: Config): SignInWays {
  const { oidc } = config.signIn
  if (!oidc) return { oidc: null }
  return {
    oidc: {
      label: oidc.label ?? new URL(oidc.issuer).host,
      url: consoleUrlOf(config) + API_PREFIX + OIDC_PATH,
    },
  }
}

/** Refuses forgeries: if another page could sign the browser in, what its user then typed would be somebody else's. */
const readCredential = Effect.fnUntraced(function* (exchange: Exchange) {
  const forgery = refuseForgery(exchange.env.incoming)
  if (forgery) return yield* forgery
  const body = yield* readBody(exchange, MAX_CREDENTIAL_BYTES, () =>
    refuse('too_large', 'This is too long to be a token or a link.'),
  )
  return yield* parseJson(body)
})

const signIn = Effect.fnUntraced(function* (exchange: Exchange) {
  const { token, link = '' } = yield* checkInput(Credential, yield* readCredential(exchange))
  const check = token === undefined ? redeemLink(link) : Effect.flatMap(verifyToken(token), inBrowser)
  const caller = yield* checkCredential(exchange.env.incoming, check)
  yield* (yield* RateLimit).spend(caller)
  const lifeMs = (yield* ActiveConfig).config.signIn.sessionLife
  const expiresAt = yield* openSession(exchange, caller, { by: token ? 'token' : 'link', lifeMs })
  return jsonResponse(exchange, { expiresAt: expiresAt.toISOString() }, 201)
})

const showLink = Effect.fnUntraced(function* (exchange: Exchange) {
  const { link } = yield* checkInput(LinkSecret, yield* readCredential(exchange))
  const caller = yield* checkCredential(exchange.env.incoming, previewLink(link))
  yield* (yield* RateLimit).spend(caller)
  return jsonResponse(exchange, { principal: caller.principal } satisfies LinkPreview)
})

const signOut = Effect.fnUntraced(function* (exchange: Exchange) {
  const { incoming } = exchange.env
  const forgery = refuseForgery(incoming)
  if (forgery) return yield* forgery
  const hadSession = yield* queueIfLimited(incoming, closeSession(exchange))
  if (!hadSession) yield* countRefusal(incoming)
  setSessionCookie(exchange, (yield* ActiveConfig).config)
  return jsonResponse(exchange, {})
})

const path = API_PREFIX + SESSION_PATH

export const sessionRoutes: readonly HttpRoute[] = [
  {
    method: 'GET',
    path,
    handle: (exchange) => ActiveConfig.useSync(({ config }) => jsonResponse(exchange, signInWaysOf(config))),
  },
  { method: 'POST', path, handle: signIn },
  { method: 'DELETE', path, handle: signOut },
  { method: 'POST', path: API_PREFIX + LINK_PREVIEW_PATH, handle: showLink },
]
