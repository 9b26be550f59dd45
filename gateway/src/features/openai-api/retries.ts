/**
 * OpenAI's clients send a request again by themselves after an error or a lost connection, with no idempotency key.
 * That must not run a second turn. So an error that follows acceptance forbids a retry, and a retry after a lost
 * connection is given the turn of the first try.
 */
import type { Envelope } from '@turnkeep/contracts'
import { findRecentEnvelope, hashJson } from '@turnkeep/db'
import { Effect } from 'effect'
import { LRUCache } from 'lru-cache'
import type { Api } from '../../core/api/handler.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { query } from '../../core/database/store.ts'
import type { Accepted } from '../../core/intake/intake.ts'

/** Longer than the clients' pauses between tries, of which the `openai` client's longest is 8 s. */
export const RETRY_WINDOW_MS = 15_000
/** A refusal can ask the client to wait for up to a minute first. */
export const REFUSAL_WINDOW_MS = 60_000 + RETRY_WINDOW_MS
const MAX_REMEMBERED_REQUESTS = 10_000

/** The Vercel AI SDK and LangChain.js go by an error's status alone, and do not say that a request is a retry. */
export function retriesBlindly({ req }: Exchange): boolean {
  return /\b(ai-sdk|langchainjs)\b/.test(req.header('user-agent') ?? '')
}

/** The `openai` client numbers its tries, in every language. */
export function saysItIsRetry({ req }: Exchange): boolean {
  return Number(req.header('x-stainless-retry-count')) > 0
}

export function forbidRetry({ env: { outgoing } }: Exchange): void {
  outgoing.setHeader('x-should-retry', 'false')
}

export function isRetryForbidden({ env: { outgoing } }: Exchange): boolean {
  return outgoing.hasHeader('x-should-retry')
}

/**
 * The same message from the same sender, whose turn is open or has only just ended. Any node can have accepted it. With
 * `threadPrefix`, it is in a thread whose name begins so, and otherwise in the envelope's own conversation.
 */
export function findFirstTry(envelope: Envelope, threadPrefix?: string): Api<Accepted | undefined> {
  const { workspace: workspaceId, conversation, source, content } = envelope
  const place =
    'id' in conversation
      ? { id: conversation.id }
      : threadPrefix === undefined
        ? { key: hashJson(conversation.key) }
        : { agent: conversation.agent, threadPrefix }
  const search = { workspaceId, place, source: source.name, digest: hashJson(content) }
  return Effect.map(
    query((db) => findRecentEnvelope(db, search, RETRY_WINDOW_MS)),
    (found) => found && { workspaceId, receipt: { ...found, duplicate: true } },
  )
}

/** What became of recent requests to one route of this node. `request` is any JSON that identifies one. */
export interface RequestMemory<T> {
  add(request: unknown, outcome: T): void
  /** Each outcome is given to one retry. */
  take(request: unknown): T | undefined
}

export function createRequestMemory<T>(ttl: number): RequestMemory<T> {
  const outcomes = new LRUCache<string, T[]>({
    ttl,
    ttlAutopurge: true,
    maxSize: MAX_REMEMBERED_REQUESTS,
    sizeCalculation: (list) => list.length,
  })
  return {
    add(request, outcome) {
      const key = hashJson(request)
      outcomes.set(key, [...(outcomes.get(key) ?? []), outcome])
    },
    take: (request) => (outcomes.size > 0 ? outcomes.get(hashJson(request))?.shift() : undefined),
  }
}
