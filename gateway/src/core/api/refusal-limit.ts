/**
 * Limits what requests with no valid credential can cost. Refusals are counted for each client address, and an address
 * that passes its limit is slowed down: its credentials are checked one at a time, and its refusals are answered late.
 *
 * It is not shut out, because people with a valid credential may share the address. A token or cookie that this node
 * has recently accepted does not even wait.
 */
import type { IncomingMessage } from 'node:http'
import { API_PREFIX, operations } from '@turnkeep/contracts'
import { hashJson } from '@turnkeep/db'
import { Effect } from 'effect'
import ipaddr from 'ipaddr.js'
import { LRUCache } from 'lru-cache'
import { Refusal } from '../../access/refusal.ts'
import type { StoreError } from '../database/store.ts'
import { createKeyedQueue, type KeyedQueue } from '../intake/keyed-queue.ts'
import { ActiveConfig, NodeInfo } from '../node/node.ts'
import { clientAddress } from './proxies.ts'

const MINUTE_MS = 60_000
const DELAY_MS = 1000
/** For one address: the checks that may wait, and likewise the answers that may be held back. */
const MAX_WAITING = 1000
const MAX_LOG_LINES_PER_MINUTE = 100
/** The console asks this, with its cookie or with nothing, to learn whether it must show the sign-in page. */
const WHO_AM_I_PATH = API_PREFIX + operations['me.get'].path

/** One address, for the minute that began with its first refusal. */
interface Tally {
  refusals: number
  waitingChecks: number
  heldAnswers: number
  queue: KeyedQueue
}

// A process can run several nodes, so each key starts with the node's id.
const tallies = new LRUCache<string, Tally>({ max: 10_000, ttl: MINUTE_MS })
const acceptedSecrets = new LRUCache<string, true>({ max: 50_000 })
const logLines = new LRUCache<string, { count: number }>({ max: 100, ttl: MINUTE_MS })

type Services = NodeInfo | ActiveConfig

/** One IPv6 subscriber has a whole /64 to choose from. */
function networkOf(address: string): string {
  return ipaddr.IPv6.isValid(address) ? ipaddr.IPv6.parse(address).parts.slice(0, 4).join(':') : address
}

const clientOf = Effect.fnUntraced(function* (request: IncomingMessage) {
  const { config } = yield* ActiveConfig
  const address = clientAddress(request, config)
  return {
    address,
    key: `${(yield* NodeInfo).id} ${networkOf(address)}`,
    limit: config.limits.refusalsPerMinute,
  }
})

export function tooManyRefusals(detail: string): Refusal {
  const rule = 'Too many requests from this address had no valid credential.'
  return new Refusal({ code: 'rate_limited', detail: `${rule} ${detail}`, retryAfter: 1 })
}

/** For a line that anyone can cause. All such lines share one limit, however many addresses cause them. */
export const logSparingly: (line: Effect.Effect<void>) => Effect.Effect<void, never, NodeInfo> =
  Effect.fnUntraced(function* (line) {
    const { id } = yield* NodeInfo
    const lines = logLines.get(id) ?? { count: 0 }
    if (lines.count++ === 0) logLines.set(id, lines)
    if (lines.count <= MAX_LOG_LINES_PER_MINUTE) yield* line
    if (lines.count === MAX_LOG_LINES_PER_MINUTE + 1)
      yield* Effect.logWarning('Further refused requests are not logged in this minute')
  })

/** Counts a request that had no valid credential. Past its address's limit, this takes a second and gives true. */
export const countRefusal: (request: IncomingMessage) => Effect.Effect<boolean, never, Services> =
  Effect.fnUntraced(function* (request) {
    const { address, key, limit } = yield* clientOf(request)
    const tally = tallies.get(key) ?? {
      refusals: 0,
      waitingChecks: 0,
      heldAnswers: 0,
      queue: createKeyedQueue('Too many requests from this address wait to be checked.'),
    }
    const refusals = ++tally.refusals
    if (refusals === 1) {
      tallies.set(key, tally)
      yield* logSparingly(Effect.logInfo('A request had no valid credential', { address }))
    }
    if (refusals <= limit) return false
    if (refusals === limit + 1)
      yield* logSparingly(
        Effect.logWarning('An address is slowed down for its refused requests', { address }),
      )
    if (tally.heldAnswers < MAX_WAITING) {
      tally.heldAnswers++
      yield* Effect.ensuring(
        Effect.sleep(DELAY_MS),
        Effect.sync(() => tally.heldAnswers--),
      )
    }
    return true
  })

/** Counts the refusal, and fails with it or, past the limit, with `rate_limited`. */
export function failRefused(
  request: IncomingMessage,
  refusal: Refusal,
): Effect.Effect<never, Refusal, Services> {
  return Effect.flatMap(countRefusal(request), (isPastLimit) =>
    isPastLimit ? tooManyRefusals(refusal.detail) : refusal,
  )
}

/**
 * Runs `check` at once, or after the earlier checks of an address that is past its limit. `check` must not wait for
 * the client. Checks that wait for an identity provider have their own line, so that they hold up no others.
 */
export const queueIfLimited = Effect.fnUntraced(function* <A, E, R>(
  request: IncomingMessage,
  check: Effect.Effect<A, E, R>,
  line: 'database' | 'identity provider' = 'database',
): Effect.fn.Return<A, E | Refusal, R | Services> {
  const { key, limit } = yield* clientOf(request)
  const tally = tallies.get(key)
  if (!tally || tally.refusals <= limit) return yield* check
  if (tally.waitingChecks >= MAX_WAITING)
    return yield* tooManyRefusals('This one was not checked. Send it again.')
  tally.waitingChecks++
  return yield* Effect.ensuring(
    tally.queue(line, check),
    Effect.sync(() => tally.waitingChecks--),
  )
})

/**
 * Runs the check of a request's credential under its address's limit. Give `secret` if the same credential will come
 * again, as a token does.
 */
export const checkCredential = Effect.fnUntraced(function* <A, R>(
  request: IncomingMessage,
  check: Effect.Effect<A, StoreError, R>,
  secret?: string,
): Effect.fn.Return<A, StoreError, R | Services> {
  const key = secret === undefined ? undefined : `${(yield* NodeInfo).id} ${hashJson(secret)}`
  const wasAccepted = key !== undefined && acceptedSecrets.get(key) === true
  const attempt = Effect.result(check)
  const result = yield* wasAccepted ? attempt : queueIfLimited(request, attempt)
  if (result._tag === 'Success') {
    if (key !== undefined && !wasAccepted) acceptedSecrets.set(key, true)
    return result.success
  }
  const { failure } = result
  if (failure._tag !== 'Refusal') return yield* failure
  if (key !== undefined) acceptedSecrets.delete(key)
  // These clients act on a 401: one renews the token that has just expired, and the console offers to sign in.
  const needsCause = wasAccepted || (request.url === WHO_AM_I_PATH && !request.headers.authorization)
  return yield* needsCause ? Effect.andThen(countRefusal(request), failure) : failRefused(request, failure)
})
