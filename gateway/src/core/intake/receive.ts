/** What becomes of a new message in its conversation. */
import { randomUUID } from 'node:crypto'
import {
  type AgentConfig,
  type Config,
  type Envelope,
  findAgent,
  principalId,
  type QueueMode,
  quote,
  type Receipt,
} from '@turnkeep/contracts'
import {
  delayTurnStart,
  findTokenBy,
  insertTurn,
  type LockedForArrival,
  lockTurn,
  type TurnRow,
} from '@turnkeep/db'
import { Refusal, refuse } from '../../access/refusal.ts'
import { explainPause } from '../../features/agents/pausing.ts'
import { type Command, findCommand } from '../../features/commands/commands.ts'
import { notifySender } from '../../features/outbox/writing.ts'
import { webhooksOwed } from '../../features/outgoing-webhooks/events.ts'
import { answerQuestion, findQuestion } from '../../features/questions/feature.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { describeWait } from '../turns/transitions.ts'
import { appendMessage, inputBytesOf, measure } from './content.ts'
import { type Placement, place } from './placement.ts'

type Taken = Pick<Receipt, 'turnId' | 'seq'>

interface Arrival {
  conversation: LockedConversation
  envelope: Envelope
  /** The conversation's turns that have not ended, in order. */
  open: readonly TurnRow[]
  agent: AgentConfig
  config: Config
}

type NewTurn = Pick<TurnRow, 'id' | 'firstSeq' | 'mode' | 'purpose' | 'pending' | 'inputBytes'>

async function addTurn(
  { conversation, envelope, open, config }: Arrival,
  turn: NewTurn,
  isToRun = true,
): Promise<void> {
  const { sender: principal, tokenId, route, lane, mandate = {} } = envelope
  const parentId = mandate.ancestors?.at(-1)?.turnId
  const { workspaceId, id: conversationId } = conversation.row
  const row = {
    ...turn,
    workspaceId,
    conversationId,
    principal,
    tokenId,
    route,
    lane,
    mandate,
    parentId,
    outputSchema: envelope.content.outputSchema,
    webhooks: webhooksOwed(config, conversation.row, mandate),
    crashes: 0,
  }
  await insertTurn(conversation.later, row)
  if (isToRun && open.length === 0) await conversation.enqueue(row)
}

/** Tells a sender, once for each wait, why nothing is happening. */
async function explainWait(
  conversation: LockedConversation,
  live: TurnRow,
  { sender, route }: Envelope,
  turnId: string,
): Promise<void> {
  const principal = principalId(sender)
  if (live.waitingFor === null || live.told.includes(principal)) return
  await conversation.move(live, { type: 'told', principal })
  const text = `Your message is queued, because ${describeWait(live.waitingFor)}. It will be answered after that.`
  await notifySender(conversation, route, {
    type: 'notice',
    turnId,
    data: { code: `waiting_for_${live.waitingFor}`, text },
  })
}

/** A command has a turn like any message, so that every surface reads its reply in the usual way. */
async function obey(arrival: Arrival, command: Command): Promise<Taken> {
  const { conversation, envelope, agent } = arrival
  const turnId = randomUUID()
  const { seq } = await appendMessage(conversation, turnId, envelope, agent)
  const reply = await command.run({ ...arrival, sender: envelope.sender, turnId })
  const purpose = reply === null ? 'compact' : 'reply'
  await addTurn(
    arrival,
    { id: turnId, firstSeq: seq, mode: 'followup', purpose, pending: [], inputBytes: 0 },
    reply === null,
  )
  const turn =
    reply !== null &&
    (await lockTurn(conversation.db, { id: turnId, workspaceId: conversation.row.workspaceId }))
  if (turn) await conversation.move(turn, { type: 'answered', reply })
  return { turnId, seq }
}

/** Gives the message to a queued turn or to a new one, as its mode has it. */
async function queue(arrival: Arrival, bytes: number): Promise<Taken> {
  const { conversation, envelope, open, agent, config } = arrival
  const { queuedMessages } = config.limits
  if (!envelope.owed && open.reduce((sum, turn) => sum + turn.pending.length, 0) >= queuedMessages) {
    const detail = `${queuedMessages} messages are waiting in this conversation. Send this one when some are answered.`
    throw new Refusal({ code: 'queue_full', detail, retryAfter: 5 })
  }
  const { sender, route, lane, mandate } = envelope
  // A turn has one mandate and one schema, so a message that brings either has a turn of its own.
  const wanted = mandate ? 'followup' : (envelope.mode ?? agent.queueMode)
  const mode = envelope.content.outputSchema ? 'followup' : wanted
  const burstMs = mode === 'followup' ? undefined : envelope.burstMs
  const placed = (mode: QueueMode): Placement =>
    place({ sender, route, lane, mode, bytes }, open, inputBytesOf(agent))
  const [{ joins }, { interrupts }] = [placed(mode), placed(wanted)]
  const turnId = joins?.id ?? randomUUID()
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
    await addTurn(arrival, turn, burstMs === undefined)
  }
  if (burstMs !== undefined)
    await delayTurnStart(conversation.later, { id: turnId, workspaceId: envelope.workspace }, burstMs)

  if (interrupts)
    await conversation.move(interrupts, { type: 'cancelled', reason: 'interrupted', by: sender })
  else if (open[0] && lane === 'interactive') await explainWait(conversation, open[0], envelope, turnId)
  return { turnId, seq }
}

/** A thread names the agent that it began with, and a handoff may have left it with one that the token does not reach. */
async function checkReach(
  { db, row }: LockedConversation,
  { conversation, tokenId }: Envelope,
): Promise<void> {
  if (tokenId === null || 'id' in conversation || conversation.agent === row.agent) return
  if ((await findTokenBy(db, 'id', tokenId))?.agents?.includes(row.agent) === false)
    throw refuse(
      'forbidden',
      'This thread was handed to an agent that this token does not reach. Use another thread.',
    )
}

/** Commands and answers to a question pass the queue, its modes and its limit. */
export async function receive(
  conversation: LockedConversation,
  { open, isPaused }: LockedForArrival,
  envelope: Envelope,
  config: Config,
): Promise<Taken> {
  const { row } = conversation
  const agent = findAgent(config, row.agent)
  if (agent?.workspace !== row.workspaceId) {
    throw refuse(
      'unknown_agent',
      `This conversation’s agent, ${quote(row.agent)}, is no longer in the config.`,
    )
  }
  await checkReach(conversation, envelope)
  const bytes = envelope.owed
    ? Buffer.byteLength(envelope.content.text)
    : measure(envelope.content, config.limits)
  const arrival = { conversation, envelope, agent, config, open }

  // Only a model's reply can fit a schema, so such a message is no command and no answer.
  if (envelope.content.outputSchema) return queue(arrival, bytes)

  const command = envelope.lane === 'interactive' ? findCommand(envelope.content.text) : undefined
  if (command) return obey(arrival, command)

  const [live] = arrival.open
  const question = live && (await findQuestion(conversation, live, envelope))
  if (!question) {
    const taken = await queue(arrival, bytes)
    if (isPaused && envelope.lane === 'interactive') await explainPause(conversation, envelope, taken.turnId)
    return taken
  }
  const answer = await appendMessage(conversation, live.id, envelope, agent)
  await answerQuestion(conversation, live, question, answer)
  return { turnId: live.id, seq: answer.seq }
}
