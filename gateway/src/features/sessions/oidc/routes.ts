/** Sends a browser to the provider and takes it back. The flow is in a cookie, so any gateway can finish it. */
import {
  API_PREFIX,
  basePathOf,
  type Config,
  consoleUrlOf,
  OIDC_PATH,
  type OidcFailure,
  pageOrHome,
  SIGN_IN_PAGE,
} from '@turnkeep/contracts'
import { redact } from '@turnkeep/runtime'
import { Data, Effect } from 'effect'
import { parse, serialize } from 'hono/utils/cookie'
import { z } from 'zod'
import { tokenCaller } from '../../../access/caller.ts'
import { refuse } from '../../../access/refusal.ts'
import { explainGaps, userOf } from '../../../access/sign-in-claims.ts'
import type { Api, ApiServices } from '../../../core/api/handler.ts'
import { countRefusal, logSparingly, queueIfLimited } from '../../../core/api/refusal-limit.ts'
import type { Exchange } from '../../../core/api/respond.ts'
import type { HttpRoute } from '../../../core/api/route.ts'
import { type StoreError, transaction } from '../../../core/database/store.ts'
import { ActiveConfig } from '../../../core/node/node.ts'
import { openSession } from '../opening.ts'
import type { Provider } from './provider.ts'
import { tokenForSignIn } from './tokens.ts'

const START_PATH = API_PREFIX + OIDC_PATH
const CALLBACK_PATH = `${START_PATH}/callback`
const FLOW_LIFE_SECONDS = 600

const FlowCookie = z.object({ state: z.string(), nonce: z.string(), verifier: z.string(), next: z.string() })

const consolePath = (config: Config, path: string): string => basePathOf(consoleUrlOf(config)) + path

/** `why` is for the sign-in page, and `reason` for the log. */
class SignInFailed extends Data.TaggedError('SignInFailed')<{ why: OidcFailure; reason: string }> {}

function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  const code = 'error' in error ? ` (${String(error.error).slice(0, 100)})` : ''
  return error.message + code + (error.cause instanceof Error ? `: ${reasonOf(error.cause)}` : '')
}

function callProvider<A>(why: OidcFailure, call: () => Promise<A>): Effect.Effect<A, SignInFailed> {
  return Effect.tryPromise({
    try: call,
    catch: (error) => new SignInFailed({ why, reason: reasonOf(error) }),
  })
}

/** A browser navigates to these routes, so a failure redirects to the sign-in page and is not shown as JSON. */
function asRedirect(
  route: (exchange: Exchange) => Effect.Effect<string, SignInFailed | StoreError, ApiServices>,
): (exchange: Exchange) => Api<Response> {
  const explain = Effect.fnUntraced(function* ({ env }: Exchange, { why, reason }: SignInFailed) {
    const { config, secrets } = yield* ActiveConfig
    yield* logSparingly(
      Effect.logWarning('Signing in with OIDC failed', { why, reason: redact(reason, secrets) }),
    )
    yield* countRefusal(env.incoming)
    return consolePath(config, `${SIGN_IN_PAGE}?error=${why}`)
  })
  return (exchange) =>
    queueIfLimited(exchange.env.incoming, route(exchange), 'identity provider').pipe(
      Effect.catchTag('SignInFailed', (failure) => explain(exchange, failure)),
      Effect.map((location) => exchange.redirect(location, 303)),
    )
}

const cookieFor = (config: Config): { name: string; secure: boolean } =>
  consoleUrlOf(config)?.startsWith('https:')
    ? { name: '__Host-turnkeep_oidc', secure: true }
    : { name: 'turnkeep_oidc', secure: false }

/** The cookie is SameSite=Lax, because the provider's redirect comes from another site. With no flow, it is removed. */
function setFlowCookie(
  { env }: Exchange,
  config: Config,
  flow: z.infer<typeof FlowCookie> | undefined,
): void {
  const { name, secure } = cookieFor(config)
  const options = {
    httpOnly: true,
    sameSite: 'Lax',
    secure,
    path: secure ? '/' : consolePath(config, START_PATH),
  } as const
  const maxAge = flow ? FLOW_LIFE_SECONDS : 0
  env.outgoing.appendHeader(
    'set-cookie',
    serialize(name, String(new URLSearchParams(flow)), { ...options, maxAge }),
  )
}

/** Keyed by the config, so that the provider is discovered again after a reload. */
const discovered = new WeakMap<Config, Provider>()

/** The provider is discovered at the first sign-in, so that its outage keeps no gateway from starting. */
const currentProvider = Effect.gen(function* () {
  const { config } = yield* ActiveConfig
  const { oidc } = config.signIn
  if (!oidc) return yield* refuse('not_found', 'This server has no identity provider. Sign in with a token.')
  const provider =
    discovered.get(config) ??
    (yield* callProvider('unreachable', async () =>
      (await import('./provider.ts')).discover(oidc, consoleUrlOf(config) + CALLBACK_PATH),
    ))
  discovered.set(config, provider)
  return { config, oidc, provider }
})

const redirectToProvider = Effect.fnUntraced(function* (exchange: Exchange) {
  const { config, provider } = yield* currentProvider
  const { url, flow } = yield* callProvider('unreachable', provider.begin)
  setFlowCookie(exchange, config, { ...flow, next: pageOrHome(exchange.req.query('next')) })
  return url.href
})

const handleCallback = Effect.fnUntraced(function* (exchange: Exchange) {
  const { req } = exchange
  const { config, oidc, provider } = yield* currentProvider
  const fromCookie = new URLSearchParams(parse(req.header('cookie') ?? '')[cookieFor(config).name])
  const flow = FlowCookie.safeParse(Object.fromEntries(fromCookie)).data
  if (!flow || flow.state !== req.query('state'))
    return yield* new SignInFailed({ why: 'expired', reason: 'This browser has no such sign-in under way.' })
  setFlowCookie(exchange, config, undefined)
  const claims = yield* callProvider(req.query('error') ? 'refused' : 'invalid', () =>
    provider.finish(new URL(req.url).search, flow),
  )
  const user = userOf(oidc, claims)
  const token = user && (yield* transaction((tx) => tokenForSignIn(tx, config, oidc, { user, claims })))
  const gaps = explainGaps(oidc, claims)
  if (!token) {
    const cause = user
      ? 'No rule fits, or they are disabled'
      : `"${oidc.userClaim}" is missing or not verified`
    return yield* new SignInFailed({
      why: 'no_role',
      reason: [`${cause}.`, ...gaps, `The claims were: ${Object.keys(claims).join(', ')}.`].join(' '),
    })
  }
  if (gaps.length > 0)
    yield* logSparingly(Effect.logWarning('A sign-in may have too weak a role', { reason: gaps.join(' ') }))
  yield* openSession(exchange, tokenCaller(token), { by: 'oidc', lifeMs: oidc.sessionLife })
  return consolePath(config, pageOrHome(flow.next))
})

export const oidcRoutes: readonly HttpRoute[] = [
  { method: 'GET', path: START_PATH, handle: asRedirect(redirectToProvider) },
  { method: 'GET', path: CALLBACK_PATH, handle: asRedirect(handleCallback) },
]
