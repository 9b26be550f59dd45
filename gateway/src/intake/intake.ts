/** The one way in. Whatever this accepts is committed, with the turn and the job that will answer it. */
import { randomUUID } from 'node:crypto'
import { type Config, type Envelope, findAgent, principalId, quote, type Receipt } from '@turnkeep/contracts'
import {
  type ConversationRow,
  findEnvelope,
  insertEnvelope,
  insertTurn,
  lockConversation,
  lockOpenTurns,
  lockOrOpenConversation,
  type Sql,
} from '@turnkeep/db'
import { Context, type Effect, Layer } from 'effect'
import { changeConversation, type LockedConversation } from '../conversations/locked.ts'
import { digest } from '../digest.ts'
import type { Hints } from '../hints/hints.ts'
import { Self } from '../node/self.ts'
import { notFound, Refusal, refuse } from '../refusal.ts'
import { type Store, type StoreError, transaction, type Unit } from '../store.ts'
import { createLines } from './lines.ts'
import { place } from './placement.ts'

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

function sizeOf({ content }: Envelope, limit: number): number {
  const { text, ...rest } = content
  const extra = JSON.stringify(rest).length > 2 ? JSON.stringify(rest) : ''
  const bytes = Buffer.byteLength(text) + Buffer.byteLength(extra)
  if (bytes <= limit) return bytes
  throw refuse('too_large', `The message has ${bytes} bytes and the limit is ${limit}. Send it in parts.`)
}

/** Appends the message, and gives it to a waiting turn or a new one. */
async function admit(
  conversation: LockedConversation,
  envelope: Envelope,
  config: Config,
): Promise<Pick<Receipt, 'turnId' | 'seq'>> {
  const { row, tx } = conversation
  const { sender, route, lane, content } = envelope
  const { messageBytes, queuedMessages } = config.limits
  const agent = findAgent(config, row.agent)
  if (agent?.workspace !== row.workspaceId) {
    throw refuse(
      'unknown_agent',
      `This conversation’s agent, ${quote(row.agent)}, is no longer in the config.`,
    )
  }
  const mode = envelope.mode ?? agent.queueMode
  const bytes = sizeOf(envelope, messageBytes)

  const open = await lockOpenTurns(tx, row)
  if (open.reduce((sum, turn) => sum + turn.pending.length, 0) >= queuedMessages) {
    const detail = `${queuedMessages} messages are waiting in this conversation. Send this one when some are answered.`
    throw new Refusal({ code: 'queue_full', detail, retryAfter: 5 })
  }

  const { joins, interrupts } = place({ sender, route, lane, mode, bytes }, open, messageBytes)
  const turnId = joins?.id ?? randomUUID()
  const seq = conversation.append({ type: 'message.user', turnId, data: { ...content, sender } })
  if (joins) await conversation.move(joins, { type: 'joined', seq, bytes })
  else {
    const input = { firstSeq: seq, pending: [seq], inputBytes: bytes }
    const home = { workspaceId: row.workspaceId, conversationId: row.id }
    const turn = await insertTurn(tx, { id: turnId, ...home, ...input, principal: sender, route, lane, mode })
    if (open.length === 0) await conversation.enqueue(turn)
  }
  if (interrupts)
    await conversation.move(interrupts, { type: 'cancelled', reason: 'interrupted', by: sender })
  return { turnId, seq }
}

/** Accepts an envelope within the caller's transaction, which must hold no other conversation's lock. */
export async function intake(unit: Unit, envelope: Envelope, config: Config): Promise<Receipt> {
  const { content, ...header } = envelope
  const { name, id } = envelope.source
  const marks = { sourceKey: id === undefined ? null : digest([name, id]), digest: digest(content) }

  const row = await lockTarget(unit.tx, envelope)
  const conversationId = row.id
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
    admit(conversation, envelope, config),
  )
  await insertEnvelope(unit.tx, {
    workspaceId: row.workspaceId,
    conversationId,
    ...accepted,
    ...marks,
    header,
  })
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
