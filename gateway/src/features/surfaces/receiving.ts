/** Turns a surface's message into an envelope, if it is for an agent and its sender is let in. */
import {
  addressOf,
  ENVELOPE_VERSION,
  type Envelope,
  type Receipt,
  type SurfaceMessage,
} from '@turnkeep/contracts'
import { findSeenMessage, findTurn, markMessageSeen, notePlace } from '@turnkeep/db'
import { Effect, type Scope } from 'effect'
import { authorityWithoutToken } from '../../access/authority.ts'
import { isListed } from '../../access/surface-lists.ts'
import type { StoreServices } from '../../core/database/store.ts'
import { query, type StoreError, type Transaction, transaction } from '../../core/database/store.ts'
import { intake } from '../../core/intake/intake.ts'
import { withTimezone } from '../../core/intake/timezone.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { logFailures } from '../../core/node/worker.ts'
import { findCommand } from '../commands/commands.ts'
import type { DeliveryError } from '../outbox/delivery-error.ts'
import { beginDelivery, queueDelivery } from '../outbox/queueing.ts'
import { contentOf } from './content.ts'
import type { OpenedSurface } from './opened.ts'
import { askToPair } from './pairing.ts'
import { createSenderRateLimit, type SenderRateLimit } from './rate-limit.ts'
import { conversationAt, replyPlace } from './routing.ts'
import { personOf, type RecognisedSender, recogniseSender } from './senders.ts'

type Step<A> = Effect.Effect<A, DeliveryError | StoreError, NodeServices>

export interface Receiver {
  /**
   * Returns whether the message was accepted. `isLate` means that it was fetched after a gap, and is not
   * rate-limited.
   */
  take(message: SurfaceMessage, how: { isLate: boolean }): Step<boolean>
  /** Whether the message is new and addressed to an agent. */
  wouldTake(message: SurfaceMessage): Step<boolean>
  rateLimit: SenderRateLimit
}

/**
 * Undefined unless the message is new and addressed to an agent. `joins` is true if its thread is new to the agent. A
 * message that is not addressed to an agent is never marked as seen.
 */
const checkAddressed = Effect.fnUntraced(function* (
  { name, ref, settings }: OpenedSurface,
  message: SurfaceMessage,
) {
  const { channel, thread, isDirect, mentionsAgent, at } = message
  if (message.bot) return undefined
  if (!isDirect && !isListed(settings.allow.channels, channel)) {
    if (mentionsAgent)
      yield* Effect.logInfo('A mention was ignored, as its channel is not in allow.channels', {
        surface: name,
        channel,
      })
    return undefined
  }
  const { isSeen, joinedAt } = yield* query((db) => findSeenMessage(db, ref, message))
  if (isSeen) return undefined
  if (isDirect || mentionsAgent || (joinedAt !== null && joinedAt <= at))
    return { joins: thread !== undefined && joinedAt === null }
  if (thread === undefined) yield* query((db) => notePlace(db, ref, message))
  return undefined
})

/** Marks the message as seen and runs `work` in the same transaction, unless the message was seen before. */
function unlessSeen<A>(
  { ref }: OpenedSurface,
  message: SurfaceMessage,
  work: (tx: Transaction) => Promise<A>,
) {
  return transaction(async (tx) => ((await markMessageSeen(tx.db, ref, message)) ? work(tx) : undefined))
}

function queueNotice(
  tx: Transaction,
  { ref, settings }: OpenedSurface,
  message: SurfaceMessage,
  text: string,
): Promise<void> {
  const key = `notice ${ref.surface} ${message.channel} ${message.id}`
  return queueDelivery(tx, {
    ...ref,
    key,
    address: addressOf(replyPlace(settings, message)),
    kind: 'notice',
    text,
  })
}

const accept = Effect.fnUntraced(function* (
  opened: OpenedSurface,
  message: SurfaceMessage,
  known: RecognisedSender,
  joins: boolean,
) {
  const sender = yield* personOf(opened, known)
  const { config } = yield* ActiveConfig
  const { name, ref, settings } = opened
  const place = replyPlace(settings, message)
  const isCommand = findCommand(message.text) !== undefined
  const { content, problems } = yield* contentOf(opened, message, joins && !isCommand)
  const conversation = conversationAt(opened, message, place, sender)
  const envelope: Envelope = {
    version: ENVELOPE_VERSION,
    workspace: ref.workspaceId,
    source: { name: `${name} ${message.channel}`, id: message.id },
    authority: authorityWithoutToken(sender),
    conversation,
    route: { surface: name, address: addressOf(place), chat: true },
    lane: 'interactive',
    burstMs: settings.burst || undefined,
    content,
  }

  return yield* unlessSeen(opened, message, async (tx): Promise<Receipt> => {
    const receipt = await intake(tx, withTimezone(envelope, known.timezone), config)
    const turn = await findTurn(tx.db, ref, receipt.turnId)
    if (turn?.endedAt === null)
      await beginDelivery(tx, turn, {
        promptId: message.id,
        recipient: sender.user,
        agent: conversation.agent,
      })
    if (problems.length > 0) await queueNotice(tx, opened, message, problems.join('\n'))
    if (message.thread === undefined) await notePlace(tx.buffered, ref, message)
    // A command does not read the thread's history, so the next mention still has to join the thread.
    if (place.thread !== undefined && !(joins && isCommand))
      await notePlace(tx.buffered, ref, { ...message, ...place })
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

    const take: Receiver['take'] = Effect.fnUntraced(function* (message, { isLate }) {
      const addressed = yield* checkAddressed(opened, message)
      if (!addressed) return false
      const excess = isLate ? undefined : yield* rateLimit.count(message.sender.id)
      const known = yield* recogniseSender(opened, message)
      if (!known.isAdmitted || excess) {
        yield* unlessSeen(opened, message, async (tx) => {
          if (!known.isAdmitted) await askToPair(tx, opened, message, known.identity.displayName)
          else if (excess?.isFirst) await queueNotice(tx, opened, message, excess.text)
        })
        return false
      }
      const receipt = yield* accept(opened, message, known, addressed.joins)
      if (receipt && settings.burst)
        yield* Effect.forkIn(endBurst(ref.workspaceId, receipt.turnId, settings.burst), scope)
      return receipt !== undefined
    })

    return { take, rateLimit, wouldTake: (message) => Effect.map(checkAddressed(opened, message), Boolean) }
  })
