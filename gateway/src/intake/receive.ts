/** What becomes of a new message in its conversation. */
import { randomUUID } from 'node:crypto'
import {
  type Config,
  type Content,
  type Envelope,
  type EventData,
  findAgent,
  type Principal,
  principalId,
  quote,
  type Receipt,
  type WaitKind,
} from '@turnkeep/contracts'
import { insertTurn, lockOpenTurns, type TurnRow } from '@turnkeep/db'
import { answerQuestion, findQuestion } from '../actions/questions.ts'
import { storeArtifacts } from '../artifacts/storing.ts'
import type { LockedConversation } from '../conversations/locked.ts'
import { Refusal, refuse } from '../refusal.ts'
import { place } from './placement.ts'

/** The bytes of a message that go into a prompt. */
function measure(
  { text, attachments = [], ...rest }: Content,
  { messageBytes, attachmentBytes }: Config['limits'],
): number {
  const attached = attachments.reduce((sum, { data }) => sum + Buffer.byteLength(data, 'base64'), 0)
  if (attached > attachmentBytes) {
    throw refuse(
      'too_large',
      `The attachments have ${attached} bytes and the limit is ${attachmentBytes}. Send fewer.`,
    )
  }
  const extra = JSON.stringify(rest).length > 2 ? JSON.stringify(rest) : ''
  const bytes = Buffer.byteLength(text) + Buffer.byteLength(extra)
  if (bytes <= messageBytes) return bytes
  throw refuse(
    'too_large',
    `The message has ${bytes} bytes and the limit is ${messageBytes}. Send it in parts.`,
  )
}

async function appendMessage(
  conversation: LockedConversation,
  turnId: string,
  { sender, content: { attachments = [], ...content } }: Envelope,
): Promise<EventData<'message.user'> & { seq: number }> {
  const files = attachments.map((file) => ({ ...file, data: Buffer.from(file.data, 'base64') }))
  const refs = await storeArtifacts(conversation, 'attachment', files)
  const data = { ...content, sender, ...(refs.length > 0 && { attachments: refs }) }
  return { ...data, seq: conversation.append({ type: 'message.user', turnId, data }) }
}

const reasonsToWait: Record<WaitKind, string> = {
  approval: 'an action needs approval',
  answer: 'the agent has asked someone a question',
  callback: 'a tool has yet to report back',
}

/** Tells a sender, once for each wait, why nothing is happening. */
async function explainWait(
  conversation: LockedConversation,
  live: TurnRow,
  sender: Principal,
  turnId: string,
): Promise<void> {
  const principal = principalId(sender)
  if (live.waitingFor === null || live.told.includes(principal)) return
  await conversation.move(live, { type: 'told', principal })
  const text = `Your message is queued, because ${reasonsToWait[live.waitingFor]}. It will be answered after that.`
  conversation.append({ type: 'notice', turnId, data: { code: `waiting_for_${live.waitingFor}`, text } })
}

/** Appends the message, and gives it to the turn that asked for it, to a queued turn, or to a new one. */
export async function receive(
  conversation: LockedConversation,
  envelope: Envelope,
  config: Config,
): Promise<Pick<Receipt, 'turnId' | 'seq'>> {
  const { row, tx } = conversation
  const { sender, tokenId, route, lane } = envelope
  const { messageBytes, queuedMessages } = config.limits
  const agent = findAgent(config, row.agent)
  if (agent?.workspace !== row.workspaceId) {
    throw refuse(
      'unknown_agent',
      `This conversation’s agent, ${quote(row.agent)}, is no longer in the config.`,
    )
  }
  const mode = envelope.mode ?? agent.queueMode
  const bytes = measure(envelope.content, config.limits)

  const open = await lockOpenTurns(tx, row)
  const [first] = open
  const question = first && (await findQuestion(conversation, first, envelope))
  if (question) {
    const answer = await appendMessage(conversation, first.id, envelope)
    await answerQuestion(conversation, first, question, answer)
    return { turnId: first.id, seq: answer.seq }
  }
  if (open.reduce((sum, turn) => sum + turn.pending.length, 0) >= queuedMessages) {
    const detail = `${queuedMessages} messages are waiting in this conversation. Send this one when some are answered.`
    throw new Refusal({ code: 'queue_full', detail, retryAfter: 5 })
  }

  const { joins, interrupts } = place({ sender, route, lane, mode, bytes }, open, messageBytes)
  const turnId = joins?.id ?? randomUUID()
  const { seq } = await appendMessage(conversation, turnId, envelope)
  if (joins) await conversation.move(joins, { type: 'joined', seq, bytes })
  else {
    const input = { firstSeq: seq, pending: [seq], inputBytes: bytes }
    const home = { workspaceId: row.workspaceId, conversationId: row.id }
    const turn = { id: turnId, ...home, ...input, principal: sender, tokenId, route, lane, mode, crashes: 0 }
    await insertTurn(conversation.later, turn)
    if (!first) await conversation.enqueue(turn)
  }
  if (interrupts)
    await conversation.move(interrupts, { type: 'cancelled', reason: 'interrupted', by: sender })
  else if (first) await explainWait(conversation, first, sender, turnId)
  return { turnId, seq }
}
