/** The one way in. Whatever this accepts is committed, with the turn and the job that will answer it. */

import { randomUUID } from 'node:crypto'
import { type Config, type Envelope, ERASED, principalId, quote, type Receipt } from '@turnkeep/contracts'
import {
  type ConversationRow,
  ensureConversation,
  findEnvelope,
  hashJson,
  insertEnvelope,
  type LockedForArrival,
  lockForArrival,
  lockTurn,
  type PersonState,
} from '@turnkeep/db'
import { Context, type Effect, Layer } from 'effect'
import { disabled, findDisabled } from '../../access/disabled.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { markDelivered } from '../../features/outbox/writing.ts'
import { type Store, type StoreError, type Transaction, transaction } from '../database/store.ts'
import type { Hints } from '../hints/hints.ts'
import { Self } from '../node/node.ts'
import { changeConversation, type LockedConversation } from '../turns/locked-conversation.ts'
import { createKeyedQueue } from './keyed-queue.ts'
import { receive } from './receive.ts'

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
  const { route, sender } = envelope
  const fresh = { id: randomUUID(), workspaceId, key, surface: route.surface, openedBy: principalId(sender) }
  await ensureConversation(tx.db, { ...target, ...fresh })
  return lockTarget(tx, envelope)
}

/** Work that a disabled person left behind gets a turn that is cancelled at once, so whatever waits for it hears. */
async function turnAway(
  conversation: LockedConversation,
  before: LockedForArrival,
  envelope: Envelope,
  { erasingAt }: PersonState,
  config: Config,
): ReturnType<typeof receive> {
  const content = erasingAt ? { text: ERASED } : envelope.content
  const taken = await receive(conversation, before, { ...envelope, content, mode: 'followup' }, config)
  const turn = await lockTurn(conversation.db, { id: taken.turnId, workspaceId: envelope.workspace })
  if (turn) await conversation.move(turn, { type: 'cancelled', reason: 'requested', by: envelope.sender })
  return taken
}

export interface Accepted {
  receipt: Receipt
  /** The conversation as it was committed, if no other turn was open. Whoever follows the reply need not read it. */
  alone?: ConversationRow | undefined
}

async function accept(tx: Transaction, envelope: Envelope, config: Config): Promise<Accepted> {
  const startedAt = performance.now()
  const { content, ...header } = envelope
  const { name, id } = envelope.source
  const marks = { sourceKey: id === undefined ? null : hashJson([name, id]), digest: hashJson(content) }

  const [before, barred] = await Promise.all([
    lockTarget(tx, envelope),
    findDisabled(tx.db, envelope.workspace, envelope.sender, { lock: true }),
  ])
  const { row } = before
  const conversationId = row.id
  if (barred && envelope.lane === 'interactive') throw disabled()
  const earlier = marks.sourceKey === null ? undefined : await findEnvelope(tx.db, row, marks.sourceKey)
  if (earlier?.digest === marks.digest)
    return { receipt: { conversationId, turnId: earlier.turnId, seq: earlier.seq, duplicate: true } }
  if (earlier) {
    throw refuse(
      'id_conflict',
      `The id ${quote(id ?? '')} was used for other content. Give a new message a new id.`,
    )
  }

  const { lastSeq, ...accepted } = await changeConversation(tx, row, async (conversation) => {
    const taken = await (barred
      ? turnAway(conversation, before, envelope, barred, config)
      : receive(conversation, before, markDelivered(envelope, config), config))
    return { ...taken, lastSeq: conversation.lastSeq() }
  })
  await insertEnvelope(tx.later, {
    workspaceId: row.workspaceId,
    conversationId,
    ...accepted,
    ...marks,
    header,
  })
  const { route, mandate } = envelope
  const message = { workspace: row.workspaceId, agent: row.agent, surface: route.surface, mandate, startedAt }
  tx.record((recorder) => recorder.accepted({ ...message, turnId: accepted.turnId }))
  const alone = before.open.length === 0 ? { ...row, lastSeq } : undefined
  return { receipt: { conversationId, ...accepted, duplicate: false }, alone }
}

/** Accepts an envelope within the caller's transaction, which must hold no other conversation's lock. */
export async function intake(tx: Transaction, envelope: Envelope, config: Config): Promise<Receipt> {
  return (await accept(tx, envelope, config)).receipt
}

export class Intake extends Context.Service<
  Intake,
  { accept(envelope: Envelope): Effect.Effect<Accepted, StoreError, Store | Hints> }
>()('turnkeep/Intake') {
  static readonly layer: Layer.Layer<Intake, never, Self> = Layer.effect(
    Intake,
    Self.useSync((self) => {
      // A conversation's messages wait for its lock here, so that a flood holds one connection and not the pool.
      const inLine = createKeyedQueue()
      return {
        accept: (envelope) =>
          inLine(
            JSON.stringify([envelope.workspace, envelope.conversation]),
            transaction((tx) => accept(tx, envelope, self.config)),
          ),
      }
    }),
  )
}
