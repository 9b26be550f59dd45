/** Turns a secret (a token, a cookie, a link or a ticket) into a caller. No address, loopback included, counts as a login. */

import type { IncomingMessage } from 'node:http'
import {
  findSession,
  findTokenBy,
  hashJson,
  type SessionRow,
  type TokenRow,
  type TokenWithStatus,
  takeSession,
  takeTicket,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, hasServerToken, serverCaller, tokenCaller } from '../../access/caller.ts'
import { asConsolePerson } from '../../access/console-person.ts'
import { findDisabled } from '../../access/disabled.ts'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { isSameSecret, proofOf } from '../../access/secrets.ts'
import { hasSignInLapsed, lacksStoredClaims } from '../../access/sign-in-identity.ts'
import { query, type StoreError } from '../database/store.ts'
import type { NodeServices } from '../node/node.ts'
import { ActiveConfig, NodeInfo } from '../node/node.ts'
import { IsPublic } from './public-listener.ts'
import { checkCredential } from './refusal-limit.ts'
import { refuseForgery, sessionSecret } from './session-cookie.ts'

export function bearerOf({ headers }: IncomingMessage): string | undefined {
  return /^Bearer +(.+)$/i.exec(headers.authorization?.trim() ?? '')?.[1]
}

type Authentication = Effect.Effect<Caller, StoreError, NodeServices>

function requireValid(token: TokenWithStatus | undefined): Effect.Effect<TokenRow, Refusal> {
  if (token?.status === 'valid') return Effect.succeed(token)
  const reason = { expired: 'has expired', revoked: 'was revoked', unknown: 'is not known here' }[
    token?.status ?? 'unknown'
  ]
  return refuse('unauthorized', `The token ${reason}. Ask an admin for a new one.`)
}

/** The public listener takes only `user` tokens. It answers any other as it does a wrong one, so it confirms no guess. */
function limitOnPublicListener(authentication: Authentication): Authentication {
  const notHere = (): Refusal =>
    refuse('unauthorized', 'This address takes only a valid token with the role "user".')
  return IsPublic.use((isPublic) =>
    isPublic
      ? authentication.pipe(
          Effect.catchTag('Refusal', notHere),
          Effect.filterOrFail(({ principal }) => principal.role === 'user', notHere),
        )
      : authentication,
  )
}

/** For the token that a session, link or ticket was made with. Null stands for the server's own token. */
const callerOfTokenId: (tokenId: string | null) => Authentication = Effect.fnUntraced(function* (tokenId) {
  const { config } = yield* ActiveConfig
  if (tokenId === null) return serverCaller(config)
  const token = yield* requireValid(yield* query((db) => findTokenBy(db, 'id', tokenId)))
  if (hasSignInLapsed(token, config) || lacksStoredClaims(token))
    return yield* refuse('unauthorized', 'The rules for signing in have changed. Sign in again.')
  return tokenCaller(token)
})

/** Who the caller is in a browser. The server's token is let in even if its person is disabled, so that it can undo that. */
export const inBrowser: (caller: Caller) => Authentication = Effect.fnUntraced(function* (caller) {
  if (caller.principal.role === 'executor')
    return yield* refuse('forbidden', 'An executor’s token cannot sign in.')
  if (caller.principal.kind === 'person') return caller
  return yield* query(async (db) => {
    const person = await asConsolePerson(db, caller)
    if (!hasServerToken(caller) && (await findDisabled(db, caller.workspace, person.principal)))
      throw refuse(
        'unauthorized',
        'The person who signs in with this token’s name is disabled. Ask an admin.',
      )
    return person
  })
})

export const verifyToken: (secret: string) => Authentication = Effect.fnUntraced(function* (secret) {
  if (isSameSecret(secret, (yield* NodeInfo).token)) return serverCaller((yield* ActiveConfig).config)
  return tokenCaller(yield* requireValid(yield* query((db) => findTokenBy(db, 'hash', hashJson(secret)))))
})

const verifySession = Effect.fnUntraced(function* ({ tokenId, proof }: SessionRow, secret: string) {
  if (tokenId === null && proof !== proofOf(secret, (yield* NodeInfo).token))
    return yield* refuse(
      'unauthorized',
      'The server’s token is not the one that this came from. Sign in again.',
    )
  return yield* inBrowser(yield* callerOfTokenId(tokenId))
})

const verifyRequest: (request: IncomingMessage) => Authentication = Effect.fnUntraced(function* (request) {
  const token = bearerOf(request)
  if (token !== undefined) return yield* limitOnPublicListener(verifyToken(token))
  const secret = (yield* IsPublic) ? undefined : sessionSecret(request)
  if (secret === undefined)
    return yield* refuse('unauthorized', 'Send a token, as "Authorization: Bearer TOKEN".')
  const forgery = refuseForgery(request)
  if (forgery) return yield* forgery
  const session = yield* query((db) => findSession(db, 'cookie', hashJson(secret)))
  if (!session) return yield* refuse('unauthorized', 'The session has ended. Sign in again.')
  return { ...(yield* verifySession(session, secret)), sessionId: session.id }
})

/** Uses the request's bearer token, or else the console's cookie. The request's Origin must have been checked. */
export function authenticate(request: IncomingMessage): Authentication {
  return checkCredential(request, verifyRequest(request), bearerOf(request) ?? sessionSecret(request))
}

const verifyLink = Effect.fnUntraced(function* (secret: string, readLink: typeof findSession) {
  const link = yield* query((db) => readLink(db, 'link', hashJson(secret)))
  if (link) return yield* verifySession(link, secret)
  return yield* refuse('unauthorized', 'The link was used or has expired. "turnkeep console" prints another.')
})

/** As whom a one-time link would sign in. The link stays usable. */
export const previewLink = (secret: string): Authentication => verifyLink(secret, findSession)

/** Uses the link up. */
export const redeemLink = (secret: string): Authentication => verifyLink(secret, takeSession)

export const redeemTicket: (secret: string) => Authentication = Effect.fnUntraced(function* (secret) {
  const ticket = yield* query((db) => takeTicket(db, hashJson(secret)))
  if (!ticket)
    return yield* refuse('unauthorized', 'The ticket was used, has expired or is unknown. Get a new one.')
  const caller = yield* limitOnPublicListener(callerOfTokenId(ticket.tokenId))
  return ticket.sessionId === null ? caller : { ...(yield* inBrowser(caller)), sessionId: ticket.sessionId }
})
