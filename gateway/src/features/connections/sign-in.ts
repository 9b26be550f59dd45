/**
 * The two halves of connecting by OAuth. All that the second needs is stored by the first, so any node can run it. Both
 * reject with an `OAuthFailure` if the authorisation server fails.
 */
import { randomUUID } from 'node:crypto'
import { type OAuthSettings, quote } from '@turnkeep/contracts'
import {
  CLIENT_HOLDER,
  type ConnectionLinkRow,
  hashJson,
  hasOpenSignIn,
  insertConnectionLink,
  openConnectionRequests,
  readConnection,
  type Sql,
  storeConnection,
  takeConnectionLink,
} from '@turnkeep/db'
import { type AuthorisationServer, loadOAuth, OAuthFailure, type RegisteredClient } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { Refusal, refuse } from '../../access/refusal.ts'
import type { Sealer } from '../../access/sealing.ts'
import { newSecret } from '../../access/secrets.ts'
import { query, retryWhileUnavailable, transaction } from '../../core/database/store.ts'
import { connect, LINK_LIFE_MS, refuseIfDisabled } from './changing.ts'
import { openSealed, placeOf, type StoredSource, sealCredential, stateOf } from './credentials.ts'
import { endWaits } from './waiting.ts'

export const linkGone = (): Refusal =>
  refuse(
    'not_found',
    'This link has been used, or has expired. Ask for a new one: with the command "connect" in your chat, or on the console’s Connections page.',
  )

/** What is stored, encrypted, between the two halves. */
export interface SignIn {
  server: AuthorisationServer
  registered: RegisteredClient | undefined
  redirectUri: string
  verifier: string
  scopes: string[]
  /** The hash of a cookie's value. Only the browser that saw whose link this is can finish. */
  browser: string
}

export interface OpenedLink {
  link: ConnectionLinkRow
  source: StoredSource
  auth: OAuthSettings
  sealer: Sealer
}

function atServer<A>(step: () => Promise<A>): Effect.Effect<A, Refusal> {
  return Effect.catch(Effect.tryPromise({ try: step, catch: (error) => error }), (error) =>
    error instanceof OAuthFailure ? refuse('conflict', error.message) : Effect.die(error),
  )
}

/**
 * A workspace registers once with a server. A server that has forgotten the client shows an error of its own, and never
 * sends the person back, so someone who starts again gets a new registration.
 */
const registeredClient = Effect.fnUntraced(function* (
  { link, sealer }: OpenedLink,
  server: AuthorisationServer,
  redirectUri: string,
) {
  const key = { workspaceId: link.workspaceId, source: link.source, holder: CLIENT_HOLDER }
  const recipient = `${server.url} ${redirectUri}`
  const [row, isRepeat] = yield* query((db) =>
    Promise.all([readConnection(db, key), hasOpenSignIn(db, link)]),
  )
  const known =
    row?.recipient === recipient && !isRepeat
      ? openSealed<RegisteredClient>(sealer, key, row.sealed)
      : undefined
  const expiresAt = (known?.client_secret_expires_at || Number.POSITIVE_INFINITY) * 1000
  if (known && expiresAt > Date.now() + LINK_LIFE_MS) return known
  const client = yield* atServer(async () => (await loadOAuth()).register(server, redirectUri))
  const credential = {
    sealed: sealer.seal(JSON.stringify(client), placeOf(key)),
    version: randomUUID(),
    scopes: [],
  }
  const connectedBy = { kind: 'service', name: 'turnkeep', role: 'app' } as const
  yield* query((db) => storeConnection(db, key, { recipient, connectedBy }, credential))
  return client
})

/** What the holder has already, and what their waiting calls need. */
async function furtherScopes(db: Sql, { link, source }: OpenedLink): Promise<string[]> {
  const [row, requests] = await Promise.all([
    readConnection(db, link),
    openConnectionRequests(db, link.workspaceId, [link.holder], link.source),
  ])
  return [
    ...(row && stateOf(row, source) !== 'missing' ? row.scopes : []),
    ...requests.flatMap(({ scopes }) => scopes),
  ]
}

const prepareSignIn = Effect.fnUntraced(function* (opened: OpenedLink, redirectUri: string) {
  const { source, auth } = opened
  const oauth = yield* Effect.promise(loadOAuth)
  const server = yield* atServer(() => oauth.discover(source, auth))
  const registered = auth.clientId ? undefined : yield* registeredClient(opened, server, redirectUri)
  const scopes = [
    ...new Set([...(auth.scopes ?? server.scopes), ...(yield* query((db) => furtherScopes(db, opened)))]),
  ]
  const state = newSecret('state')
  const { url, verifier } = yield* atServer(() =>
    oauth.beginAuthorisation({ server, auth, registered }, { redirectUri, state, scopes }),
  )
  return { url, state, server, registered, verifier, scopes }
})

/** The person has no way to sign in, so a call that went on waiting would only hold up its conversation. */
const giveUpWaiting = Effect.fnUntraced(function* (link: ConnectionLinkRow, cause: string) {
  yield* transaction((tx) =>
    endWaits(tx, link, `The sign-in to ${quote(link.source)} could not begin. ${cause}`),
  )
  return yield* refuse('conflict', `${cause} The agent goes on without it. You can try again later.`)
})

/** Uses the link up, unless the server fails first. Gives the address of the server's consent page. */
export const beginSignIn = Effect.fnUntraced(function* (
  opened: OpenedLink,
  redirectUri: string,
  browser: string,
) {
  const { link, sealer } = opened
  const { url, state, ...prepared } = yield* Effect.catchIf(
    prepareSignIn(opened, redirectUri),
    (error): error is Refusal => error instanceof Refusal && error.code === 'conflict',
    ({ detail }) => giveUpWaiting(link, detail),
  )
  const signIn: SignIn = { ...prepared, redirectUri, browser: hashJson(browser) }
  yield* transaction(async (tx) => {
    await refuseIfDisabled(tx, link.workspaceId, link.principal)
    if (!(await takeConnectionLink(tx.db, link.digest))) throw linkGone()
    const sealed = sealer.seal(JSON.stringify(signIn), placeOf(link))
    await insertConnectionLink(tx.db, { ...link, digest: hashJson(state), sealed }, LINK_LIFE_MS)
  })
  return url
})

/** A code works once, so this runs to its end even if the browser goes away. */
export const finishSignIn = Effect.fnUntraced(function* (
  { link, source, auth, sealer }: OpenedLink,
  signIn: SignIn,
  code: string,
) {
  const { server, registered, redirectUri, verifier } = signIn
  const grant = { grant_type: 'authorization_code', code, code_verifier: verifier, redirect_uri: redirectUri }
  const tokens = yield* atServer(async () =>
    (await loadOAuth()).requestTokens({ server, auth, registered }, grant),
  )
  const { accessToken, refreshToken, scopes = signIn.scopes, expiresInMs } = tokens
  const refresh = refreshToken ? { token: refreshToken, server, registered } : undefined
  const credential = sealCredential(sealer, link, { accessToken, refresh }, scopes, expiresInMs)
  const isStored = yield* retryWhileUnavailable(
    transaction(async (tx) => {
      // This may repeat a commit whose answer was lost.
      if (!(await takeConnectionLink(tx.db, link.digest)))
        return (await readConnection(tx.db, link))?.version === credential.version
      return connect(tx, link, source, link.principal, credential).then(() => true)
    }),
  )
  if (!isStored) return yield* linkGone()
}, Effect.uninterruptible)
