/** What becomes of a new message in its conversation: a feature answers it, it joins a queued turn, or it gets a turn. */
import { randomUUID } from 'node:crypto'
import type { AgentConfig, Config, Envelope, EventData, QueueMode, Receipt } from '@turnkeep/contracts'
import { findAgent, NO_LINEAGE, principalId, quote } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'
import { delayTurnStart, insertTurn, lockTurn } from '@turnkeep/db'
import { reachesAgent } from '../../access/authority.ts'
import { Refusal, refuse } from '../../access/refusal.ts'
import type { Hook } from '../hooks.ts'
import { defineHook } from '../hooks.ts'
import { notifySender } from '../transcript/notices.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { describeWait } from '../turns/transitions.ts'
import { appendMessage, checkMessageSize, inputBytesOf } from './content.ts'
import type { EarlyClaim } from './early-claim.ts'
import type { Placement } from './placement.ts'
import { place } from './placement.ts'

/** The turn that has the message, and the message's sequence number. */
export type Received = Pick<Receipt, 'turnId' | 'seq'>

/** A message under its conversation's lock. */
export interface Arrival {
  conversation: LockedConversation
  envelope: Envelope
  /** The conversation's turns that have not ended, in order. */
  open: readonly TurnRow[]
  config: Config
  isPaused: boolean
  claim: EarlyClaim | undefined
}

export interface IncomingEnvelope extends Arrival {
  agent: AgentConfig
}

/**
 * Lets a feature take a message that bypasses the queue, its modes and its limit, such as a command. The first
 * listener that returns a value has appended the message itself, and nothing else is done with it.
 */
export const messageArrived: Hook<(incoming: IncomingEnvelope) => Promise<Received | undefined>> =
  defineHook()

/**
 * Lets a feature record, as a turn is created, what is to happen when it ends. That is decided at intake because the
 * node which ends the turn may have another config.
 */
export const turnCreating: Hook<
  (incoming: IncomingEnvelope) => Partial<Pick<TurnRow, 'route' | 'webhooks'>>
> = defineHook()

type NewTurn = Pick<TurnRow, 'id' | 'firstSeq' | 'mode' | 'purpose' | 'pending' | 'inputBytes'>

/**
 * With `enqueue`, a turn that is first in its conversation gets its job. Later turns get theirs when the one before ends.
 * With `claimedBy`, the turn is that node's from the start.
 */
export async function addTurn(
  incoming: IncomingEnvelope,
  turn: NewTurn,
  { enqueue, claimedBy }: { enqueue: boolean; claimedBy?: string | undefined },
): Promise<void> {
  const { conversation, envelope, open } = incoming
  const {
    authority,
    origin = { kind: 'message' },
    lineage = NO_LINEAGE,
    givenCall,
    route,
    lane,
    content,
  } = envelope
  const row = {
    ...turn,
    workspaceId: conversation.row.workspaceId,
    conversationId: conversation.row.id,
    authority,
    origin,
    lineage,
    givenCall,
    route,
    lane,
    parentId: lineage.ancestors.at(-1)?.turnId,
    outputSchema: content.outputSchema,
    crashes: 0,
    ...(claimedBy && { status: 'running' as const, nodeId: claimedBy, attempt: 1 }),
  }
  for (const addFields of conversation.listenersOf(turnCreating)) Object.assign(row, addFields(incoming))
  await insertTurn(conversation.buffered, row)
  if (enqueue && !claimedBy && open.length === 0) await conversation.enqueue(row)
}

/** Tells the sender why their message waits, unless `blocking` has already told them. */
async function explainOnce(
  { conversation, envelope }: IncomingEnvelope,
  blocking: TurnRow,
  turnId: string,
  data: EventData<'notice'>,
): Promise<void> {
  const principal = principalId(envelope.authority.principal)
  if (blocking.told.includes(principal)) return
  await conversation.move(blocking, { type: 'told', principal })
  await notifySender(conversation, envelope.route, { type: 'notice', turnId, data })
}

async function explainWait(incoming: IncomingEnvelope, live: TurnRow, turnId: string): Promise<void> {
  if (live.waitingFor === null) return
  const text = `Your message is queued, because ${describeWait(live.waitingFor)}. It will be answered after that.`
  await explainOnce(incoming, live, turnId, { code: `waiting_for_${live.waitingFor}`, text })
}

/** The operator's reason for the pause is not the sender's to see. */
async function explainPause(incoming: IncomingEnvelope, turnId: string): Promise<void> {
  const turn = await lockTurn(incoming.conversation.db, {
    id: turnId,
    workspaceId: incoming.envelope.workspace,
  })
  const text = 'Your message is queued, because this agent is paused. It will be answered when it is resumed.'
  if (turn) await explainOnce(incoming, turn, turnId, { code: 'agent_paused', text })
}

/** Gives the message to a queued turn or to a new one, as its queue mode says. */
async function queueMessage(incoming: IncomingEnvelope, bytes: number): Promise<Received> {
  const { conversation, envelope, open, agent, config, isPaused, claim } = incoming
  const { queuedMessages } = config.limits
  if (!envelope.owed && open.reduce((sum, turn) => sum + turn.pending.length, 0) >= queuedMessages) {
    const detail = `${queuedMessages} messages are waiting in this conversation. Send this one when some are answered.`
    throw new Refusal({ code: 'queue_full', detail, retryAfter: 5 })
  }

  const { authority, route, lane } = envelope
  // A turn has one origin and one output schema, so background work and a message with a schema never share a turn.
  const askedMode = lane === 'background' ? 'followup' : (envelope.mode ?? agent.queueMode)
  const mode = envelope.content.outputSchema ? 'followup' : askedMode
  const burstMs = mode === 'followup' ? undefined : envelope.burstMs
  const placeAs = (mode: QueueMode): Placement =>
    place({ authority, route, lane, mode, bytes }, open, inputBytesOf(agent))
  const [{ joins }, { interrupts }] = [placeAs(mode), placeAs(askedMode)]

  const turnId = joins?.id ?? claim?.turnId ?? randomUUID()
  const { seq } = await appendMessage(conversation, turnId, envelope, agent)
  if (joins) await conversation.move(joins, { type: 'joined', seq, bytes })
  else {
    const turn: NewTurn = {
      id: turnId,
      firstSeq: seq,
      mode,
      purpose: 'reply',
      pending: [seq],
      inputBytes: bytes,
    }
    const canStartNow = open.length === 0 && burstMs === undefined && !isPaused
    const claimedBy = canStartNow ? claim?.keepSlot() : undefined
    await addTurn(incoming, turn, { enqueue: burstMs === undefined, claimedBy })
  }
  if (burstMs !== undefined)
    await delayTurnStart(conversation.buffered, { id: turnId, workspaceId: envelope.workspace }, burstMs)

  if (interrupts) {
    // A turn that has only just been claimed takes its messages in first, or no later prompt would have them.
    const started = await conversation.move(interrupts, { type: 'tookInput', steering: [] })
    await conversation.move(started, { type: 'cancelled', reason: 'interrupted', by: authority.principal })
  } else if (open[0] && lane === 'interactive') await explainWait(incoming, open[0], turnId)
  return { turnId, seq }
}

export async function receive(arrival: Arrival): Promise<Received> {
  const { conversation, envelope, config, isPaused } = arrival
  const { row } = conversation
  const agent = findAgent(config, row.agent)
  if (agent?.workspace !== row.workspaceId)
    throw refuse(
      'unknown_agent',
      `This conversation’s agent, ${quote(row.agent)}, is no longer in the config.`,
    )
  // The sender saw a conversation of an agent that their token reaches, but a handoff may have changed its agent since.
  if (envelope.lane === 'interactive' && !reachesAgent(envelope.authority, row.agent))
    throw refuse(
      'forbidden',
      'This thread was handed to an agent that this token does not reach. Use another thread.',
    )

  const bytes = envelope.owed
    ? Buffer.byteLength(envelope.content.text)
    : checkMessageSize(envelope.content, config.limits)
  const incoming = { ...arrival, agent }
  // Only a model's reply can fit an output schema, so no feature may answer a message that has one.
  for (const take of envelope.content.outputSchema ? [] : conversation.listenersOf(messageArrived)) {
    const received = await take(incoming)
    if (received) return received
  }
  const received = await queueMessage(incoming, bytes)
  if (isPaused && envelope.lane === 'interactive') await explainPause(incoming, received.turnId)
  return received
}
