/** Applies a platform's edits and deletions to the messages that still wait for their turn. */
import type { Attachment, Content, DeletedMessage, EventData, SurfaceMessage } from '@turnkeep/contracts'
import {
  findArtifact,
  findSeenMessage,
  findThread,
  hashJson,
  leaveThreadJoinedBy,
  markMessageDeleted,
  readWaitingMessage,
  type SeenMessageRow,
  type Sql,
  updateSeenMessage,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { refuse } from '../../access/refusal.ts'
import { query, type StoreError, type Transaction, transaction } from '../../core/database/store.ts'
import { replaceMessage, type StoredMessage, withdrawMessage } from '../../core/intake/revise.ts'
import { ActiveConfig, type NodeServices } from '../../core/node/node.ts'
import { isBlank, isFromAdmittedPlace, isNew, queueNotice } from './addressing.ts'
import { gatherChangedContent } from './content.ts'
import type { OpenedSurface } from './opened.ts'
import type { SenderRateLimit } from './rate-limit.ts'

type Step<A> = Effect.Effect<A, StoreError, NodeServices>

function storedAs(
  { ref }: OpenedSurface,
  { conversationId, seq }: SeenMessageRow,
): StoredMessage | undefined {
  return conversationId === null || seq === null
    ? undefined
    : { workspaceId: ref.workspaceId, conversationId, seq }
}

/** Platforms repeat events, and not in order. */
const isOutdated = ({ editedAt }: SurfaceMessage, seen: SeenMessageRow): boolean =>
  (editedAt?.getTime() ?? 0) < (seen.editedAt?.getTime() ?? 0)

/** Undefined if the message no longer waits. */
async function readWaitingContent(
  db: Sql,
  { workspaceId, conversationId: id, seq }: StoredMessage,
): Promise<Content | undefined> {
  const message = await readWaitingMessage(db, { workspaceId, id }, seq)
  if (!message) return undefined
  const attachments: Attachment[] = []
  for (const { id, name, mediaType } of message.attachments ?? []) {
    const artifact = await findArtifact(db, { workspaceId }, id)
    if (artifact) attachments.push({ name, mediaType, data: Buffer.from(artifact.data).toString('base64') })
  }
  return { text: message.text, quoted: message.quoted, attachments }
}

const digestOf = ({ text, quoted = [], attachments = [] }: Content): string =>
  hashJson([text, quoted, attachments.map(({ name, data }) => [name, data.length])])

/** An agent that joined a thread only for this message leaves it again, so that it answers no follow-ups there. */
async function withdraw(
  tx: Transaction,
  { ref }: OpenedSurface,
  message: DeletedMessage,
  stored: StoredMessage,
  cause: { reason: EventData<'message.withdrawn'>['reason']; author?: { issuer: string; user: string } },
): Promise<boolean> {
  const isWithdrawn = await withdrawMessage(tx, stored, cause)
  if (isWithdrawn) await leaveThreadJoinedBy(tx.db, ref, message)
  return isWithdrawn
}

export function applyDeletion(opened: OpenedSurface, message: DeletedMessage): Step<void> {
  if (!isFromAdmittedPlace(opened, message)) return Effect.void
  return transaction(async (tx) => {
    const stored = storedAs(opened, await markMessageDeleted(tx.db, opened.ref, message))
    if (stored) await withdraw(tx, opened, message, stored, { reason: 'deleted' })
  })
}

/** Runs `change` on the message's latest version, unless a later edit has been applied meanwhile. */
function withLatest(
  opened: OpenedSurface,
  message: SurfaceMessage,
  change: (tx: Transaction, stored: StoredMessage) => Promise<Partial<SeenMessageRow>>,
): Step<void> {
  return transaction(async (tx) => {
    const seen = await findSeenMessage(tx.db, opened.ref, message, { lock: true })
    const stored = seen && !isOutdated(message, seen) && storedAs(opened, seen)
    if (!stored) return
    const patch = await change(tx, stored)
    await updateSeenMessage(tx.db, opened.ref, message, { ...patch, editedAt: message.editedAt ?? null })
  })
}

/** The message with which an agent joined a thread is not addressed to it merely by being in that thread. */
const isStillAddressed = Effect.fnUntraced(function* ({ ref }: OpenedSurface, message: SurfaceMessage) {
  if (isBlank(message)) return false
  if (message.isDirect || message.mentionsAgent) return true
  const thread = yield* query((db) => findThread(db, ref, message))
  return thread !== undefined && thread.firstAt < message.at
})

const replace = Effect.fnUntraced(function* (
  opened: OpenedSurface,
  rateLimit: SenderRateLimit,
  message: SurfaceMessage,
  before: Content,
) {
  const { config } = yield* ActiveConfig
  const { content, mark, problems } = yield* gatherChangedContent(opened, message, before)
  if (digestOf(content) === digestOf(before)) return yield* withLatest(opened, message, async () => ({}))
  const excess = yield* rateLimit.count(message.sender.id)
  if (excess) return excess.isFirst ? yield* refuse('rate_limited', excess.text) : undefined
  const author = { issuer: opened.issuer, user: message.sender.id }
  yield* withLatest(opened, message, async (tx, stored) => {
    const seq = await replaceMessage(tx, stored, { author, content, mark }, config)
    if (seq !== undefined && problems.length > 0) await queueNotice(tx, opened, message, problems.join('\n'))
    return seq === undefined ? {} : { seq }
  })
})

/** False if the message was never taken or refused, so that the change may be the first that is seen of it. */
export const applyChange: (
  opened: OpenedSurface,
  rateLimit: SenderRateLimit,
  message: SurfaceMessage,
) => Step<boolean> = Effect.fnUntraced(function* (opened, rateLimit, message) {
  const seen = yield* query((db) => findSeenMessage(db, opened.ref, message))
  if (!seen || isNew(message, seen)) return false
  const stored = !isOutdated(message, seen) && storedAs(opened, seen)
  const before = stored && (yield* query((db) => readWaitingContent(db, stored)))
  if (!before) return true

  if (yield* isStillAddressed(opened, message)) {
    yield* Effect.catchTag(replace(opened, rateLimit, message, before), 'Refusal', ({ detail }) =>
      transaction((tx) => queueNotice(tx, opened, message, `That edit was not taken. ${detail}`)),
    )
  } else if (message.editedAt) {
    const author = { issuer: opened.issuer, user: message.sender.id }
    yield* withLatest(opened, message, async (tx, latest) => ({
      isUnaddressed: await withdraw(tx, opened, message, latest, { reason: 'unaddressed', author }),
    }))
  }
  return true
})
