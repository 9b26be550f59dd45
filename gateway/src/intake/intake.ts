/** The one way in. Whatever this accepts is committed, with the turn and the job that will answer it. */

import { randomUUID } from 'node:crypto'
import { type Config, type Envelope, ERASED, principalId, quote, type Receipt } from '@turnkeep/contracts'
import {
  type ConversationRow,
  findEnvelope,
  insertEnvelope,
  lockConversation,
  lockOrOpenConversation,
  lockTurn,
  type PersonState,
  type Sql,
} from '@turnkeep/db'
import { Context, type Effect, Layer } from 'effect'
import type { LockedConversation } from '../conversations/locked.ts'
import { changeConversation } from '../conversations/locked.ts'
import { digest } from '../digest.ts'
import type { Hints } from '../hints/hints.ts'
import { Self } from '../node/self.ts'
import { markDelivered } from '../outbox/writing.ts'
import { disabled, findBarred } from '../people/barred.ts'
import { notFound, refuse } from '../refusal.ts'
import { type Store, type StoreError, transaction, type Unit } from '../store.ts'
import { createLines } from './lines.ts'
import { receive } from './receive.ts'

async function lockTarget(tx: Sql, envelope: Envelope): Promise<ConversationRow> {
  const { conversation: target, workspace: workspaceId } = envelope
  if ('id' in target) {
    const row = await lockConversation(tx, { id: target.id, workspaceId })
    if (!row) throw notFound('conversation', target.id)
    return row
  }
  return lockOrOpenConversation(tx, {
    ...target,
    id: randomUUID(),
    workspaceId,
    key: digest(target.key),
    surface: envelope.route.surface,
    openedBy: principalId(envelope.sender),
  })
}

/** Work that a disabled person left behind gets a turn that is cancelled at once, so whatever waits for it hears. */
async function turnAway(
  conversation: LockedConversation,
  envelope: Envelope,
  { erasingAt }: PersonState,
  config: Config,
): ReturnType<typeof receive> {
  const content = erasingAt ? { text: ERASED } : envelope.content
  const taken = await receive(conversation, { ...envelope, content, mode: 'followup' }, config)
  const turn = await lockTurn(conversation.tx, { id: taken.turnId, workspaceId: envelope.workspace })
  if (turn) await conversation.move(turn, { type: 'cancelled', reason: 'requested', by: envelope.sender })
  return taken
}

/** Accepts an envelope within the caller's transaction, which must hold no other conversation's lock. */
export async function intake(unit: Unit, envelope: Envelope, config: Config): Promise<Receipt> {
  const startedAt = performance.now()
  const { content, ...header } = envelope
  const { name, id } = envelope.source
  const marks = { sourceKey: id === undefined ? null : digest([name, id]), digest: digest(content) }

  const [row, barred] = await Promise.all([
    lockTarget(unit.tx, envelope),
    findBarred(unit.tx, envelope.workspace, envelope.sender, { lock: true }),
  ])
  const conversationId = row.id
  if (barred && envelope.lane === 'interactive') throw disabled()
  const earlier = marks.sourceKey === null ? undefined : await findEnvelope(unit.tx, row, marks.sourceKey)
  if (earlier?.digest === marks.digest)
    return { conversationId, turnId: earlier.turnId, seq: earlier.seq, duplicate: true }
  if (earlier) {
    throw refuse(
      'id_conflict',
      `The id ${quote(id ?? '')} was used for other content. Give a new message a new id.`,
    )
  }

  const accepted = await changeConversation(unit, row, (conversation) =>
    barred
      ? turnAway(conversation, envelope, barred, config)
      : receive(conversation, markDelivered(envelope, config), config),
  )
  await insertEnvelope(unit.later, {
    workspaceId: row.workspaceId,
    conversationId,
    ...accepted,
    ...marks,
    header,
  })
  const { route, mandate } = envelope
  const message = { workspace: row.workspaceId, agent: row.agent, surface: route.surface, mandate, startedAt }
  unit.record((recorder) => recorder.accepted({ ...message, turnId: accepted.turnId }))
  return { conversationId, ...accepted, duplicate: false }
}

export class Intake extends Context.Service<
  Intake,
  { accept(envelope: Envelope): Effect.Effect<Receipt, StoreError, Store | Hints> }
>()('turnkeep/Intake') {
  static readonly layer: Layer.Layer<Intake, never, Self> = Layer.effect(
    Intake,
    Self.useSync((self) => {
      // A conversation's messages wait for its lock here, so that a flood holds one connection and not the pool.
      const inLine = createLines()
      return {
        accept: (envelope) =>
          inLine(
            JSON.stringify([envelope.workspace, envelope.conversation]),
            transaction((unit) => intake(unit, envelope, self.config)),
          ),
      }
    }),
  )
}
