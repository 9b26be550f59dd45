/** Turns a surface's message into an envelope, if it is for an agent and its sender is let in. */
import {
  addressOf,
  ENVELOPE_VERSION,
  type Envelope,
  isEmptyMark,
  mergeMarks,
  NO_LINEAGE,
  type Receipt,
  type SurfaceMessage,
} from '@turnkeep/contracts'
import { findTurn, markMessageSeen, noteBotPost, notePlace, updateSeenMessage } from '@turnkeep/db'
import { Effect, type Scope } from 'effect'
import { authorityWithoutToken } from '../../access/authority.ts'
import type { StoreServices } from '../../core/database/store.ts'
import { query, type StoreError, type Transaction, transaction } from '../../core/database/store.ts'
import { intake } from '../../core/intake/intake.ts'
import { withTimezone } from '../../core/intake/timezone.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { logFailures } from '../../core/node/worker.ts'
import { findCommand } from '../commands/commands.ts'
import type { DeliveryError } from '../outbox/delivery-error.ts'
import { beginDelivery } from '../outbox/queueing.ts'
import { checkAddressed, isFromAdmittedPlace, queueNotice, versionOf } from './addressing.ts'
import { type GatheredContent, gatherChangedContent, gatherContent, type Unread } from './content.ts'
import type { OpenedSurface } from './opened.ts'
import { askToPair } from './pairing.ts'
import { createSenderRateLimit, type SenderRateLimit } from './rate-limit.ts'
import { applyChange } from './revising.ts'
import { conversationAt, replyPlace } from './routing.ts'
import { personOf, type RecognisedSender, recogniseSender } from './senders.ts'

/** How long the ids of seen messages are kept. It is longer than any catch-up reaches back. */
export const SEEN_RETENTION_DAYS = 30

type Step<A> = Effect.Effect<A, DeliveryError | StoreError, NodeServices>

interface Arrival {
  /** The message was fetched after a gap, and is not rate-limited. */
  isLate: boolean
  /** An edit brought the message, perhaps long after it was written. */
  isEdit?: boolean
  /** Gives any version of the message that has arrived since. */
  newest?(): SurfaceMessage | undefined
}

export interface Receiver {
  /** Returns whether the message was accepted. */
  take(message: SurfaceMessage, how: Arrival): Step<boolean>
  /** Whether the message is new and addressed to an agent. */
  wouldTake(message: SurfaceMessage): Step<boolean>
  /** False if the changed message was not seen before. */
  applyChange(message: SurfaceMessage): Step<boolean>
  rateLimit: SenderRateLimit
}

/** Marks the message as seen and runs `work` in the same transaction, unless the message was seen before. */
function unlessSeen<A>(
  { ref }: OpenedSurface,
  message: SurfaceMessage,
  work: (tx: Transaction) => Promise<A>,
) {
  return transaction(async (tx) => ((await markMessageSeen(tx.db, ref, message)) ? work(tx) : undefined))
}

/** Keeps an older version, which the platform may still send, from being answered. */
function markUnaddressed({ ref }: OpenedSurface, message: SurfaceMessage): Step<unknown> {
  return query((db) => markMessageSeen(db, ref, message, { isUnaddressed: true }))
}

/** Moves the cursors of the message's places, and joins the thread of its reply. */
async function notePlaces(
  { buffered }: Transaction,
  { ref, settings }: OpenedSurface,
  message: SurfaceMessage,
  { isEdit, unread }: Arrival & { unread: Unread },
): Promise<void> {
  const place = replyPlace(settings, message)
  const isInThread = message.thread !== undefined
  if (!isInThread && !isEdit) await notePlace(buffered, ref, message)
  // A command does not read its thread, so the next message still has to.
  if (place.thread === undefined || (isInThread && findCommand(message.text))) return
  if (!isEdit) return notePlace(buffered, ref, { ...message, ...place })
  // The agent joins at the time of the edit: what was written in the thread before that was not for it.
  if (!isInThread || unread === 'all')
    await notePlace(buffered, ref, { ...message, ...place, at: message.editedAt ?? message.at })
}

const accept = Effect.fnUntraced(function* (
  opened: OpenedSurface,
  message: SurfaceMessage,
  known: RecognisedSender,
  { content, mark, problems }: GatheredContent,
  how: Arrival & { unread: Unread },
) {
  const sender = yield* personOf(opened, known)
  const { config } = yield* ActiveConfig
  const { name, ref, settings } = opened
  const place = replyPlace(settings, message)
  const conversation = conversationAt(opened, message, place, sender)
  const envelope: Envelope = {
    version: ENVELOPE_VERSION,
    workspace: ref.workspaceId,
    source: { name: `${name} ${message.channel}`, id: versionOf(message) },
    authority: authorityWithoutToken(sender),
    conversation,
    route: { surface: name, address: addressOf(place), chat: true },
    lane: 'interactive',
    burstMs: settings.burst || undefined,
    ...(!isEmptyMark(mark) && { lineage: { ...NO_LINEAGE, mark } }),
    content,
  }

  return yield* unlessSeen(opened, message, async (tx): Promise<Receipt> => {
    const receipt = await intake(tx, withTimezone(envelope, known.timezone), config)
    const { conversationId, seq, turnId } = receipt
    const [turn] = await Promise.all([
      findTurn(tx.db, ref, turnId),
      updateSeenMessage(tx.db, ref, message, { conversationId, seq }),
    ])
    if (turn?.endedAt === null)
      await beginDelivery(tx, turn, {
        promptId: message.id,
        recipient: sender.user,
        agent: conversation.agent,
      })
    if (problems.length > 0) await queueNotice(tx, opened, message, problems.join('\n'))
    await notePlaces(tx, opened, message, how)
    return receipt
  }).pipe(
    Effect.catchTag('Refusal', ({ detail }) =>
      Effect.as(
        unlessSeen(opened, message, (tx) =>
          queueNotice(tx, opened, message, `That message was not taken. ${detail}`),
        ),
        undefined,
      ),
    ),
  )
})

/** Gathers the message's content, and accepts the version that is the newest by then. */
const acceptNewest = Effect.fnUntraced(function* (
  opened: OpenedSurface,
  message: SurfaceMessage,
  known: RecognisedSender,
  how: Arrival & { unread: Unread },
) {
  const gathered = findCommand(message.text)
    ? yield* gatherContent(opened, { ...message, quotes: [] }, undefined)
    : yield* gatherContent(opened, message, how.unread)
  const newer = how.newest?.() ?? message
  const isChanged =
    newer !== message &&
    newer.sender.id === message.sender.id &&
    Number(newer.editedAt ?? 0) >= Number(message.editedAt ?? 0)
  if (!isChanged) return yield* accept(opened, message, known, gathered, how)
  if (!(yield* checkAddressed(opened, newer)))
    return yield* Effect.as(markUnaddressed(opened, newer), undefined)
  const changed = yield* gatherChangedContent(opened, newer, gathered.content)
  return yield* accept(
    opened,
    newer,
    known,
    { ...changed, mark: mergeMarks(gathered.mark, changed.mark) },
    how,
  )
})

/**
 * Enqueues a turn that has waited for more messages of a burst. If this process dies first, the sweep for turns
 * without a job enqueues it.
 */
function endBurst(
  workspaceId: string,
  id: string,
  afterMs: number,
): Effect.Effect<void, never, StoreServices> {
  const enqueue = transaction(async (tx) => {
    await tx.queue.enqueue(tx.buffered, 'turns', { id, workspaceId, lane: 'interactive' })
    tx.hint({ kind: 'runnable', key: 'turns' })
  })
  return Effect.delay(logFailures('Ending a burst', enqueue), afterMs + 5)
}

export const createReceiver: (opened: OpenedSurface) => Effect.Effect<Receiver, never, Scope.Scope> =
  Effect.fnUntraced(function* (opened) {
    const scope = yield* Effect.scope
    const { ref, settings } = opened
    const rateLimit = createSenderRateLimit(settings.messagesPerMinute)

    const take: Receiver['take'] = Effect.fnUntraced(function* (message, how) {
      if (message.bot === 'other' && isFromAdmittedPlace(opened, message))
        yield* query((db) => noteBotPost(db, ref, message))
      const addressed = yield* checkAddressed(opened, message)
      if (!addressed && how.isEdit) yield* markUnaddressed(opened, message)
      if (!addressed) return false
      const excess = how.isLate ? undefined : yield* rateLimit.count(message.sender.id)
      const known = yield* recogniseSender(opened, message)
      if (!known.isAdmitted || excess) {
        yield* unlessSeen(opened, message, async (tx) => {
          if (!known.isAdmitted) await askToPair(tx, opened, message, known.identity.displayName)
          else if (excess?.isFirst) await queueNotice(tx, opened, message, excess.text)
        })
        return false
      }
      const receipt = yield* acceptNewest(opened, message, known, {
        ...how,
        ...addressed,
      })
      if (receipt && settings.burst)
        yield* Effect.forkIn(endBurst(ref.workspaceId, receipt.turnId, settings.burst), scope)
      return receipt !== undefined
    })

    return {
      take,
      rateLimit,
      applyChange: (message) => applyChange(opened, rateLimit, message),
      wouldTake: (message) => Effect.map(checkAddressed(opened, message), Boolean),
    }
  })
