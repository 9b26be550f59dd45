/** Turns a secret into a caller. No address, loopback included, counts as a login. */

import type { IncomingMessage } from 'node:http'
import {
  findSession,
  findTokenBy,
  hashJson,
  type SessionRow,
  type TokenStanding,
  takeSession,
  takeTicket,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, serverCaller, tokenCaller } from '../../access/caller.ts'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { isSameSecret, proofOf } from '../../access/secrets.ts'
import { hasLostProvider } from '../../access/sign-in-identity.ts'
import { query, type StoreError } from '../database/store.ts'
import type { NodeServices } from '../node/node.ts'
import { ActiveConfig, NodeInfo } from '../node/node.ts'
import { IsPublic } from './public-listener.ts'
import { refuseForgery, sessionSecret } from './session-cookie.ts'

export function bearerOf({ headers }: IncomingMessage): string | undefined {
  return /^Bearer +(.+)$/i.exec(headers.authorization?.trim() ?? '')?.[1]
}

type Verdict = Effect.Effect<Caller, StoreError, NodeServices>

function admit(token: TokenStanding | undefined): Effect.Effect<Caller, Refusal> {
  if (token?.standing === 'valid') return Effect.succeed(tokenCaller(token))
  const reason = { expired: 'has expired', revoked: 'was revoked', unknown: 'is not known here' }[
    token?.standing ?? 'unknown'
  ]
  return refuse('unauthorized', `The token ${reason}. Ask an admin for a new one.`)
}

/** The public listener answers any other token as it does a wrong one, so that it confirms no guess. */
function asExposed(verdict: Verdict): Verdict {
  const notHere = (): Refusal =>
    refuse('unauthorized', 'This address takes only a valid token with the role "user".')
  return IsPublic.use((isPublic) =>
    isPublic
      ? verdict.pipe(
          Effect.catchTag('Refusal', notHere),
          Effect.filterOrFail(({ principal }) => principal.role === 'user', notHere),
        )
      : verdict,
  )
}

const holderOf: (tokenId: string | null) => Verdict = Effect.fnUntraced(function* (tokenId) {
  const { config } = yield* ActiveConfig
  if (tokenId === null) return serverCaller(config)
  const caller = yield* admit(yield* query((db) => findTokenBy(db, 'id', tokenId)))
  if (!hasLostProvider(caller, config)) return caller
  return yield* refuse(
    'unauthorized',
    'The provider that signed you in is no longer trusted here. Sign in again.',
  )
})

export const verifyToken: (secret: string) => Verdict = Effect.fnUntraced(function* (secret) {
  if (isSameSecret(secret, (yield* NodeInfo).token)) return serverCaller((yield* ActiveConfig).config)
  return yield* admit(yield* query((db) => findTokenBy(db, 'hash', hashJson(secret))))
})

const verifySession = Effect.fnUntraced(function* ({ tokenId, proof }: SessionRow, secret: string) {
  if (tokenId === null && proof !== proofOf(secret, (yield* NodeInfo).token))
    return yield* refuse(
      'unauthorized',
      'The server’s token is not the one that this came from. Sign in again.',
    )
  return yield* holderOf(tokenId)
})

/** By its bearer token, or else by the console's cookie. The request's Origin must have been checked. */
export const authenticate: (request: IncomingMessage) => Verdict = Effect.fnUntraced(function* (request) {
  const token = bearerOf(request)
  if (token !== undefined) return yield* asExposed(verifyToken(token))
  const secret = (yield* IsPublic) ? undefined : sessionSecret(request)
  if (secret === undefined)
    return yield* refuse('unauthorized', 'Send a token, as "Authorization: Bearer TOKEN".')
  const forgery = refuseForgery(request)
  if (forgery) return yield* forgery
  const session = yield* query((db) => findSession(db, hashJson(secret)))
  if (!session) return yield* refuse('unauthorized', 'The session has ended. Sign in again.')
  return { ...(yield* verifySession(session, secret)), sessionId: session.id }
})

export const redeemLink: (secret: string) => Verdict = Effect.fnUntraced(function* (secret) {
  const link = yield* query((db) => takeSession(db, 'link', hashJson(secret)))
  if (link) return yield* verifySession(link, secret)
  return yield* refuse('unauthorized', 'The link was used or has expired. "turnkeep console" prints another.')
})

export const redeemTicket: (secret: string) => Verdict = Effect.fnUntraced(function* (secret) {
  const ticket = yield* query((db) => takeTicket(db, hashJson(secret)))
  if (!ticket)
    return yield* refuse('unauthorized', 'The ticket was used, has expired or is unknown. Get a new one.')
  return { ...(yield* asExposed(holderOf(ticket.tokenId))), sessionId: ticket.sessionId ?? undefined }
})
