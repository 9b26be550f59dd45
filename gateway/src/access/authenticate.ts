/** Turns a secret into a caller. No address, loopback included, counts as a login. */
import { randomBytes, timingSafeEqual } from 'node:crypto'
import { findTokenBy, type TokenStanding, takeTicket } from '@turnkeep/db'
import { Effect } from 'effect'
import { digest } from '../digest.ts'
import { Self } from '../node/self.ts'
import { type Refusal, refuse } from '../refusal.ts'
import { query, type Store, type StoreError } from '../store.ts'
import { type Caller, serverCaller, tokenCaller } from './caller.ts'

/** 256 random bits, so a plain hash is enough to store. The prefix lets scanners find a leaked one. */
export function newSecret(): string {
  return `tk_${randomBytes(32).toString('base64url')}`
}

function admit(token: TokenStanding | undefined): Effect.Effect<Caller, Refusal> {
  if (token?.standing === 'valid') return Effect.succeed(tokenCaller(token))
  const reason = { expired: 'has expired', revoked: 'was revoked', unknown: 'is not known here' }[
    token?.standing ?? 'unknown'
  ]
  return refuse('unauthorized', `The token ${reason}. Ask an admin for a new one.`)
}

export const authenticate = Effect.fnUntraced(function* (
  authorization: string | undefined,
): Effect.fn.Return<Caller, StoreError, Store | Self> {
  const secret = /^Bearer +(.+)$/i.exec(authorization?.trim() ?? '')?.[1]
  if (secret === undefined)
    return yield* refuse('unauthorized', 'Send a token, as "Authorization: Bearer TOKEN".')
  const self = yield* Self
  const hash = digest(secret)
  if (timingSafeEqual(Buffer.from(hash), Buffer.from(digest(self.token)))) return serverCaller(self.config)
  return yield* admit(yield* query((db) => findTokenBy(db, 'hash', hash)))
})

export const redeemTicket = Effect.fnUntraced(function* (
  secret: string,
): Effect.fn.Return<Caller, StoreError, Store | Self> {
  const ticket = yield* query((db) => takeTicket(db, digest(secret)))
  if (!ticket)
    return yield* refuse('unauthorized', 'The ticket was used, has expired or is unknown. Get a new one.')
  const { tokenId } = ticket
  if (tokenId === null) return serverCaller((yield* Self).config)
  return yield* admit(yield* query((db) => findTokenBy(db, 'id', tokenId)))
})
