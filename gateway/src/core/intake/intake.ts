/**
 * The one way in, for people, applications, schedules and agents alike. In one commit, intake appends the message to
 * the transcript, gives it a turn, and enqueues or claims that turn. The sender is answered only after the commit, so
 * whatever was accepted survives a crash. A repeat gets the first message's receipt.
 */
import { randomUUID } from 'node:crypto'
import type { Config, Envelope, Receipt } from '@turnkeep/contracts'
import { ERASED, NO_LINEAGE, principalId, quote } from '@turnkeep/contracts'
import type { ConversationRow, ConversationTarget, PersonState, Sql, TurnRow } from '@turnkeep/db'
import {
  ensureConversation,
  findEnvelope,
  findPause,
  hashJson,
  insertEnvelope,
  lockState,
  lockTurn,
} from '@turnkeep/db'
import { Context, Effect, Layer } from 'effect'
import { disabled, readSenderState } from '../../access/disabled.ts'
import type { Refusal } from '../../access/refusal.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import type { StoreError, StoreServices, Transaction } from '../database/store.ts'
import { liftDatabaseCall, runHook } from '../database/store.ts'
import type { Hook } from '../hooks.ts'
import { defineHook } from '../hooks.ts'
import { ActiveConfig } from '../node/node.ts'
import type { ConversationInDecision } from '../turns/decide.ts'
import { decide } from '../turns/decide.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { changeConversation } from '../turns/locked-conversation.ts'
import { CallerTrace } from './caller-trace.ts'
import type { EarlyClaim, KeptSlot } from './early-claim.ts'
import { FreeSlots } from './early-claim.ts'
import { createKeyedQueue } from './keyed-queue.ts'
import type { Arrival, Received } from './receive.ts'
import { receive } from './receive.ts'
import { settleTimezone } from './timezone.ts'

/**
 * Runs in the transaction that accepts a new message. `startedAt` is from `performance.now()`.
 * `joined` is the message's turn, if an earlier message opened it.
 */
export const messageAccepted: Hook<
  (
    conversation: LockedConversation,
    envelope: Envelope,
    accepted: { turnId: string; startedAt: number; joined: TurnRow | undefined },
  ) => void
> = defineHook()

export interface Accepted {
  receipt: Receipt
  workspaceId: string
  /** The conversation as it was committed, if no other turn was open. It saves a read for whoever follows the reply. */
  idleConversation?: ConversationRow | undefined
}

function targetOf({ conversation, workspace: workspaceId }: Envelope): ConversationTarget {
  return 'id' in conversation
    ? { workspaceId, id: conversation.id }
    : { workspaceId, key: hashJson(conversation.key) }
}

/** A conversation that is named by a key is made on first use. */
async function ensureTarget(db: Sql, { conversation, workspace, route, authority }: Envelope): Promise<void> {
  if ('id' in conversation) return
  await ensureConversation(db, {
    ...conversation,
    id: randomUUID(),
    workspaceId: workspace,
    key: hashJson(conversation.key),
    surface: route.surface,
    openedBy: principalId(authority.principal),
  })
}

const noSuchConversation = ({ conversation }: Envelope): Refusal =>
  notFound('conversation', 'id' in conversation ? conversation.id : '')

/** Work that a disabled person left behind gets a turn that is cancelled at once, so that whatever waits for it is told. */
async function receiveAndCancel(arrival: Arrival, { erasingAt }: PersonState): Promise<Received> {
  const { conversation, envelope } = arrival
  const content = erasingAt ? { text: ERASED } : envelope.content
  const received = await receive({
    ...arrival,
    claim: undefined,
    envelope: { ...envelope, content, mode: 'followup' },
  })
  const turn = await lockTurn(conversation.db, { id: received.turnId, workspaceId: envelope.workspace })
  if (turn)
    await conversation.move(turn, {
      type: 'cancelled',
      reason: 'requested',
      by: envelope.authority.principal,
    })
  return received
}

/** Decides what becomes of the message. `open` are the conversation's turns that have not ended. */
async function accept(
  conversation: LockedConversation,
  open: readonly TurnRow[],
  given: Envelope,
  config: Config,
  claim?: EarlyClaim,
): Promise<Receipt> {
  const startedAt = performance.now()
  const { row, remembered } = conversation
  const { id: conversationId, workspaceId } = row
  const { name, id } = given.source
  const sourceKey = id === undefined ? null : hashJson([name, id])
  const digest = hashJson(given.content)
  const [sender, pause, earlier] = await Promise.all([
    readSenderState(remembered, workspaceId, given.authority.principal, { lock: true }),
    findPause(remembered, row),
    sourceKey === null ? undefined : findEnvelope(remembered, row, sourceKey),
  ])
  const disabledSender = sender?.disabledAt ? sender : undefined
  if (disabledSender && given.lane === 'interactive') throw disabled()
  if (earlier?.digest === digest)
    return { conversationId, turnId: earlier.turnId, seq: earlier.seq, duplicate: true }
  if (earlier)
    throw refuse(
      'id_conflict',
      `The id ${quote(id ?? '')} was used for other content. Give a new message a new id.`,
    )

  const envelope = await settleTimezone(conversation.buffered, given, sender)
  const arrival = { conversation, envelope, open, config, claim, isPaused: pause !== undefined }
  const received = await (disabledSender ? receiveAndCancel(arrival, disabledSender) : receive(arrival))
  await insertEnvelope(
    conversation.buffered,
    { workspaceId, conversationId, ...received, sourceKey, digest },
    envelope,
  )
  const { turnId } = received
  const joined = open.find((turn) => turn.id === turnId)
  await runHook(conversation, messageAccepted, conversation, envelope, { turnId, startedAt, joined })
  return { conversationId, ...received, duplicate: false }
}

/** Accepts an envelope within the caller's transaction, which must hold no other conversation's lock. */
export async function intake(tx: Transaction, envelope: Envelope, config: Config): Promise<Receipt> {
  const [, state] = await Promise.all([ensureTarget(tx.db, envelope), lockState(tx.db, targetOf(envelope))])
  if (!state) throw noSuchConversation(envelope)
  return changeConversation(tx, state.row, (conversation) =>
    accept(conversation, state.open, envelope, config),
  )
}

/** What the sender's side adds to intake's commit. It runs first, and can refuse the message by throwing. */
export type BeforeAccepting = (conversation: LockedConversation) => Promise<void>

/** Accepts an envelope in a commit of its own, and starts its turn here if there is a slot for it. */
async function acceptAndStart(
  services: Context.Context<StoreServices | ActiveConfig | FreeSlots>,
  envelope: Envelope,
  beforeAccepting: BeforeAccepting | undefined,
): Promise<Accepted> {
  const { config } = Context.get(services, ActiveConfig)
  const turn = { id: randomUUID(), workspaceId: envelope.workspace, lane: envelope.lane }
  let slot: KeptSlot | undefined
  function keepSlot(): string | undefined {
    slot ??= Context.get(services, FreeSlots).keep(turn)
    return slot?.nodeId
  }
  async function decision(
    conversation: ConversationInDecision,
  ): Promise<{ receipt: Receipt; wasIdle: boolean }> {
    const { open } = conversation.before
    await beforeAccepting?.(conversation)
    const receipt = await accept(conversation, open, envelope, config, { turnId: turn.id, keepSlot })
    return { receipt, wasIdle: open.length === 0 && !receipt.duplicate }
  }
  try {
    const decided = await decide(services, targetOf(envelope), decision, (db) => ensureTarget(db, envelope))
    if (!decided) throw noSuchConversation(envelope)
    const { result, after } = decided
    if (after.open[0]?.id === turn.id && after.open[0].status === 'running') {
      slot?.start(after, envelope.content.text)
      slot = undefined
    }
    return {
      receipt: result.receipt,
      workspaceId: turn.workspaceId,
      idleConversation: result.wasIdle ? after.row : undefined,
    }
  } finally {
    slot?.giveBack()
  }
}

export class Intake extends Context.Service<
  Intake,
  { accept(envelope: Envelope, beforeAccepting?: BeforeAccepting): Effect.Effect<Accepted, StoreError> }
>()('turnkeep/Intake') {
  static readonly layer: Layer.Layer<Intake, never, StoreServices | ActiveConfig | FreeSlots> = Layer.effect(
    Intake,
    Effect.map(Effect.context<StoreServices | ActiveConfig | FreeSlots>(), (services) => {
      // A conversation's messages wait for each other here, so that a flood takes one connection and not the whole pool.
      const inOrder = createKeyedQueue()
      return {
        accept: (given, beforeAccepting) =>
          CallerTrace.use((trace) => {
            const envelope = trace
              ? { ...given, lineage: { ...(given.lineage ?? NO_LINEAGE), trace } }
              : given
            return inOrder(
              JSON.stringify([envelope.workspace, envelope.conversation]),
              liftDatabaseCall(() => acceptAndStart(services, envelope, beforeAccepting)),
            )
          }),
      }
    }),
  )
}
