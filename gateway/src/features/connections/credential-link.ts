/**
 * Gives a runtime the credentials that its tools need. A server may take each refresh token only once, so one caller
 * takes a lease on the row and refreshes, and all others wait for its result. No transaction is open meanwhile.
 */
import { randomUUID } from 'node:crypto'
import { findConnection, type Principal, ToolRefusal } from '@turnkeep/contracts'
import {
  type ConnectionRow,
  claimRefresh,
  insertAudit,
  readConnection,
  releaseRefresh,
  replaceCredential,
} from '@turnkeep/db'
import {
  type Credential,
  type CredentialLink,
  type CredentialRequest,
  loadOAuth,
  OAuthFailure,
} from '@turnkeep/runtime'
import { Effect, FiberSet, type Scope } from 'effect'
import type { Sealer } from '../../access/sealing.ts'
import { query, retryWhileUnavailable, transaction } from '../../core/database/store.ts'
import { ActiveConfig, NodeInfo, type NodeServices } from '../../core/node/node.ts'
import { clientToken } from './client-tokens.ts'
import {
  isStored,
  keyFor,
  openSealed,
  type Secret,
  type StoredSource,
  sealCredential,
  stateOf,
} from './credentials.ts'

/** Longer than a request to the authorisation server can take. */
const LEASE_MS = 30_000
const POLL_MS = 100
const MAX_WAIT_MS = 45_000
/** These say nothing against the refresh token. A configured client can be mended in the config. */
const PASSING_ERRORS = ['temporarily_unavailable', 'server_error', 'slow_down']
const CLIENT_ERRORS = ['invalid_client', 'unauthorized_client', 'incorrect_client_credentials']

function tryOAuth<A>(step: () => Promise<A>): Effect.Effect<A, OAuthFailure> {
  return Effect.catch(Effect.tryPromise({ try: step, catch: (error) => error }), (error) =>
    error instanceof OAuthFailure ? Effect.fail(error) : Effect.die(error),
  )
}

function lapse(row: ConnectionRow, actor: Principal, why: string): Effect.Effect<void, never, NodeServices> {
  const { workspaceId, source, holder, scopes } = row
  return retryWhileUnavailable(
    transaction(async ({ db }) => {
      if (await replaceCredential(db, row, { sealed: null, version: randomUUID(), scopes }))
        await insertAudit(db, {
          workspaceId,
          actor,
          what: 'connection.lapsed',
          target: source,
          detail: { holder, why },
        })
    }),
  )
}

interface Refresh {
  row: ConnectionRow
  source: StoredSource
  refresh: NonNullable<Secret['refresh']>
  sealer: Sealer
  actor: Principal
}

/** Undefined if another caller has the lease, or the credential has lapsed. The new tokens must not be lost, so it runs to its end. */
const refreshUnderLease = Effect.fnUntraced(function* ({
  row,
  source: { auth },
  refresh,
  sealer,
  actor,
}: Refresh): Effect.fn.Return<Credential | undefined, OAuthFailure, NodeServices> {
  const lease = { claim: randomUUID(), nodeId: (yield* NodeInfo).id, ms: LEASE_MS }
  if (auth.type !== 'oauth' || !(yield* retryWhileUnavailable(query((db) => claimRefresh(db, row, lease)))))
    return undefined
  const grant = { grant_type: 'refresh_token', refresh_token: refresh.token }
  const result = yield* Effect.result(
    tryOAuth(async () => (await loadOAuth()).requestTokens({ ...refresh, auth }, grant)),
  )
  if (result._tag === 'Failure') {
    const { code, message } = result.failure
    const mayPass =
      code === undefined ||
      PASSING_ERRORS.includes(code) ||
      (!refresh.registered && CLIENT_ERRORS.includes(code))
    if (!mayPass) return yield* Effect.as(lapse(row, actor, message), undefined)
    yield* retryWhileUnavailable(query((db) => releaseRefresh(db, row, lease.claim)))
    return yield* Effect.fail(result.failure)
  }
  const { accessToken, refreshToken = refresh.token, expiresInMs } = result.success
  const renewed = sealCredential(
    sealer,
    row,
    { accessToken, refresh: { ...refresh, token: refreshToken } },
    row.scopes,
    expiresInMs,
  )
  yield* retryWhileUnavailable(query((db) => replaceCredential(db, row, renewed)))
  return { token: accessToken, version: renewed.version }
}, Effect.uninterruptible)

const findCredential = Effect.fnUntraced(function* (
  { workspace, principal, connection }: CredentialRequest,
  refused?: Credential,
  isFinal = false,
): Effect.fn.Return<Credential | undefined, OAuthFailure, NodeServices> {
  const [{ config }, { sealer }] = [yield* ActiveConfig, yield* NodeInfo]
  const source = findConnection(config, connection)
  if (source?.auth.type === 'client-credentials') {
    const { auth } = source
    if (isFinal)
      return yield* Effect.fail(new OAuthFailure('The service refuses the tokens of the configured client.'))
    return yield* tryOAuth(() => clientToken(source, auth, refused))
  }
  const key = isStored(source) && keyFor(workspace, source, principal)
  if (!key) return undefined

  for (
    const giveUpAt = performance.now() + MAX_WAIT_MS;
    performance.now() < giveUpAt;
    yield* Effect.sleep(POLL_MS)
  ) {
    const row = yield* retryWhileUnavailable(query((db) => readConnection(db, key)))
    if (!row || stateOf(row, source) !== 'connected') return undefined
    const secret = openSealed<Secret>(sealer, key, row.sealed)
    if (!secret || !sealer)
      return yield* Effect.fail(
        new OAuthFailure('This node’s TURNKEEP_SECRET_KEY does not open the credential.'),
      )
    const current = { token: secret.accessToken, version: row.version }
    const isRefused = row.version === refused?.version
    if (isRefused && (isFinal || !secret.refresh))
      return yield* Effect.as(lapse(row, principal, 'The service refused it.'), undefined)
    if (!secret.refresh || !(isRefused || row.isDue)) return current
    const refreshing = refreshUnderLease({ row, source, refresh: secret.refresh, sealer, actor: principal })
    // A token that is only due may well work for a while yet.
    const renewed = yield* isRefused ? refreshing : Effect.orElseSucceed(refreshing, () => current)
    if (renewed) return renewed
  }
  return yield* Effect.fail(new OAuthFailure('Refreshing the credential took too long.'))
})

export const credentialLink: Effect.Effect<CredentialLink, never, NodeServices | Scope.Scope> = Effect.gen(
  function* () {
    const run = yield* FiberSet.makeRuntimePromise<NodeServices>()
    async function find(...query: Parameters<typeof findCredential>): Promise<Credential | undefined> {
      const result = await run(Effect.result(findCredential(...query)))
      if (result._tag === 'Success') return result.success
      const { message, code } = result.failure
      throw new ToolRefusal(`No credential could be had for ${query[0].connection}. ${message}`, {
        retryable: code === undefined,
      })
    }
    return { find: (request) => find(request), renew: find }
  },
)
