/** Sends a browser to the provider and takes it back. The flow is in a cookie, so any gateway can finish it. */
import {
  API_PREFIX,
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
import type { Api, ApiServices } from '../../../core/api/handler.ts'
import type { Exchange } from '../../../core/api/respond.ts'
import type { HttpRoute } from '../../../core/api/route.ts'
import { type StoreError, transaction } from '../../../core/database/store.ts'
import { ActiveConfig } from '../../../core/node/node.ts'
import { openSession } from '../opening.ts'
import { roleOf, userOf } from './claims.ts'
import type { Provider } from './provider.ts'
import { tokenFor } from './tokens.ts'

const START = API_PREFIX + OIDC_PATH
const CALLBACK = `${START}/callback`
const FLOW_SECONDS = 600

const KeptFlow = z.object({ state: z.string(), nonce: z.string(), verifier: z.string(), next: z.string() })

/** `why` is for the sign-in page, and `reason` for the log. */
class Failed extends Data.TaggedError('Failed')<{ why: OidcFailure; reason: string }> {}

function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  const code = 'error' in error ? ` (${String(error.error).slice(0, 100)})` : ''
  return error.message + code + (error.cause instanceof Error ? `: ${reasonOf(error.cause)}` : '')
}

function attempt<A>(why: OidcFailure, call: () => Promise<A>): Effect.Effect<A, Failed> {
  return Effect.tryPromise({ try: call, catch: (error) => new Failed({ why, reason: reasonOf(error) }) })
}

/** Every outcome is a redirect, as a person is looking. */
function redirecting(
  route: (exchange: Exchange) => Effect.Effect<string, Failed | StoreError, ApiServices>,
): (exchange: Exchange) => Api<Response> {
  const explain = Effect.fnUntraced(function* ({ why, reason }: Failed) {
    const { secrets } = yield* ActiveConfig
    yield* Effect.logWarning('Signing in with OIDC failed', { why, reason: redact(reason, secrets) })
    return `${SIGN_IN_PAGE}?error=${why}`
  })
  return (exchange) =>
    route(exchange).pipe(
      Effect.catchTag('Failed', explain),
      Effect.map((location) => exchange.redirect(location, 303)),
    )
}

const cookieFor = (config: Config): { name: string; secure: boolean } =>
  consoleUrlOf(config)?.startsWith('https:')
    ? { name: '__Host-turnkeep_oidc', secure: true }
    : { name: 'turnkeep_oidc', secure: false }

/** Lax, because the way back from the provider starts on another site. */
function keep({ env }: Exchange, config: Config, flow: z.infer<typeof KeptFlow> | undefined): void {
  const { name, secure } = cookieFor(config)
  const options = { httpOnly: true, sameSite: 'Lax', secure, path: secure ? '/' : START } as const
  const maxAge = flow ? FLOW_SECONDS : 0
  env.outgoing.appendHeader(
    'set-cookie',
    serialize(name, String(new URLSearchParams(flow)), { ...options, maxAge }),
  )
}

/** By config, so that a reload forgets it. */
const discovered = new WeakMap<Config, Provider>()

/** The provider is found at the first sign-in, so that its outage keeps no gateway from starting. */
const current = Effect.gen(function* () {
  const { config } = yield* ActiveConfig
  const { oidc } = config.signIn
  if (!oidc) return yield* refuse('not_found', 'This server has no identity provider. Sign in with a token.')
  const provider =
    discovered.get(config) ??
    (yield* attempt('unreachable', async () =>
      (await import('./provider.ts')).discover(oidc, consoleUrlOf(config) + CALLBACK),
    ))
  discovered.set(config, provider)
  return { config, oidc, provider }
})

const leave = Effect.fnUntraced(function* (exchange: Exchange) {
  const { config, provider } = yield* current
  const { url, flow } = yield* attempt('unreachable', provider.begin)
  keep(exchange, config, { ...flow, next: pageOrHome(exchange.req.query('next')) })
  return url.href
})

const comeBack = Effect.fnUntraced(function* (exchange: Exchange) {
  const { req } = exchange
  const { config, oidc, provider } = yield* current
  const kept = new URLSearchParams(parse(req.header('cookie') ?? '')[cookieFor(config).name])
  const flow = KeptFlow.safeParse(Object.fromEntries(kept)).data
  if (!flow || flow.state !== req.query('state'))
    return yield* new Failed({ why: 'expired', reason: 'This browser has no such sign-in under way.' })
  keep(exchange, config, undefined)
  const claims = yield* attempt(req.query('error') ? 'refused' : 'invalid', () =>
    provider.finish(new URL(req.url).search, flow),
  )
  const user = userOf(oidc, claims)
  const token =
    user && (yield* transaction((tx) => tokenFor(tx, config, oidc, { user, role: roleOf(oidc, claims) })))
  if (!token) {
    const lack = user
      ? 'No rule fits, or they are disabled'
      : `"${oidc.userClaim}" is missing or not verified`
    return yield* new Failed({
      why: 'no_role',
      reason: `${lack}. The claims were: ${Object.keys(claims).join(', ')}.`,
    })
  }
  yield* openSession(exchange, tokenCaller(token), { by: 'oidc', lifeMs: oidc.sessionLife })
  return pageOrHome(flow.next)
})

export const oidcRoutes: readonly HttpRoute[] = [
  { method: 'GET', path: START, handle: redirecting(leave) },
  { method: 'GET', path: CALLBACK, handle: redirecting(comeBack) },
]
