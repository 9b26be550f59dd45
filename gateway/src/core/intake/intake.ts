/**
 * The one way in, for people, applications, schedules and agents alike. In one transaction, intake appends the
 * message to the transcript, gives it a turn and enqueues that turn's job. The sender is answered only after the commit,
 * so whatever was accepted survives a crash. A repeat gets the first message's receipt.
 */
import { randomUUID } from 'node:crypto'
import type { Config, Envelope, Receipt } from '@turnkeep/contracts'
import { ERASED, principalId, quote } from '@turnkeep/contracts'
import type { ConversationRow, LockedForArrival, PersonState } from '@turnkeep/db'
import {
  ensureConversation,
  findEnvelope,
  hashJson,
  insertEnvelope,
  lockForArrival,
  lockTurn,
} from '@turnkeep/db'
import type { Effect } from 'effect'
import { Context, Layer } from 'effect'
import { disabled, findDisabled } from '../../access/disabled.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import type { StoreError, StoreServices, Transaction } from '../database/store.ts'
import { runHook, transaction } from '../database/store.ts'
import type { Hook } from '../hooks.ts'
import { defineHook } from '../hooks.ts'
import { ActiveConfig } from '../node/node.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { changeConversation } from '../turns/locked-conversation.ts'
import { createKeyedQueue } from './keyed-queue.ts'
import type { Received } from './receive.ts'
import { receive } from './receive.ts'

/** Runs in the transaction that accepts a new message. `startedAt` is from `performance.now()`. */
export const messageAccepted: Hook<
  (
    conversation: LockedConversation,
    envelope: Envelope,
    accepted: { turnId: string; startedAt: number },
  ) => void
> = defineHook()

export interface Accepted {
  receipt: Receipt
  /** The conversation as it was committed, if no other turn was open. It saves a read for whoever follows the reply. */
  idleConversation?: ConversationRow | undefined
}

/** Locks the envelope's conversation and its open turns. A conversation that is named by a key is made on first use. */
async function lockTarget(tx: Transaction, envelope: Envelope): Promise<LockedForArrival> {
  const { conversation: target, workspace: workspaceId } = envelope
  if ('id' in target) {
    const found = await lockForArrival(tx.db, { id: target.id, workspaceId })
    if (!found) throw notFound('conversation', target.id)
    return found
  }
  const key = hashJson(target.key)
  const found = await lockForArrival(tx.db, { key, workspaceId })
  if (found) return found
  const { route, authority } = envelope
  const fresh = {
    id: randomUUID(),
    workspaceId,
    key,
    surface: route.surface,
    openedBy: principalId(authority.principal),
  }
  await ensureConversation(tx.db, { ...target, ...fresh })
  return lockTarget(tx, envelope)
}

/** Work that a disabled person left behind gets a turn that is cancelled at once, so that whatever waits for it is told. */
async function receiveAndCancel(
  conversation: LockedConversation,
  locked: LockedForArrival,
  envelope: Envelope,
  { erasingAt }: PersonState,
  config: Config,
): Promise<Received> {
  const content = erasingAt ? { text: ERASED } : envelope.content
  const received = await receive(conversation, locked, { ...envelope, content, mode: 'followup' }, config)
  const turn = await lockTurn(conversation.db, { id: received.turnId, workspaceId: envelope.workspace })
  if (turn)
    await conversation.move(turn, {
      type: 'cancelled',
      reason: 'requested',
      by: envelope.authority.principal,
    })
  return received
}

async function accept(tx: Transaction, envelope: Envelope, config: Config): Promise<Accepted> {
  const startedAt = performance.now()
  const { name, id } = envelope.source
  const sourceKey = id === undefined ? null : hashJson([name, id])
  const digest = hashJson(envelope.content)
  const [locked, disabledSender] = await Promise.all([
    lockTarget(tx, envelope),
    findDisabled(tx.db, envelope.workspace, envelope.authority.principal, { lock: true }),
  ])
  if (disabledSender && envelope.lane === 'interactive') throw disabled()
  const { row } = locked
  const { id: conversationId, workspaceId } = row

  const earlier = sourceKey === null ? undefined : await findEnvelope(tx.db, row, sourceKey)
  if (earlier?.digest === digest)
    return { receipt: { conversationId, turnId: earlier.turnId, seq: earlier.seq, duplicate: true } }
  if (earlier)
    throw refuse(
      'id_conflict',
      `The id ${quote(id ?? '')} was used for other content. Give a new message a new id.`,
    )

  return changeConversation(tx, row, async (conversation) => {
    const received = await (disabledSender
      ? receiveAndCancel(conversation, locked, envelope, disabledSender, config)
      : receive(conversation, locked, envelope, config))
    await insertEnvelope(
      tx.buffered,
      { workspaceId, conversationId, ...received, sourceKey, digest },
      envelope,
    )
    await runHook(tx, messageAccepted, conversation, envelope, { turnId: received.turnId, startedAt })
    return {
      receipt: { conversationId, ...received, duplicate: false },
      idleConversation: locked.open.length === 0 ? { ...row, lastSeq: conversation.lastSeq() } : undefined,
    }
  })
}

/** Accepts an envelope within the caller's transaction, which must hold no other conversation's lock. */
export async function intake(tx: Transaction, envelope: Envelope, config: Config): Promise<Receipt> {
  return (await accept(tx, envelope, config)).receipt
}

/** Accepts an envelope in a transaction of its own. */
export class Intake extends Context.Service<
  Intake,
  { accept(envelope: Envelope): Effect.Effect<Accepted, StoreError, StoreServices> }
>()('turnkeep/Intake') {
  static readonly layer: Layer.Layer<Intake, never, ActiveConfig> = Layer.effect(
    Intake,
    ActiveConfig.useSync((active) => {
      // A conversation's messages wait for each other here, so that a flood takes one connection and not the whole pool.
      const inOrder = createKeyedQueue()
      return {
        accept: (envelope) =>
          inOrder(
            JSON.stringify([envelope.workspace, envelope.conversation]),
            transaction((tx) => accept(tx, envelope, active.config)),
          ),
      }
    }),
  )
}
