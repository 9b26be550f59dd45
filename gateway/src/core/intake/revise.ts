/**
 * Replaces or withdraws a message that still waits. The transcript only grows: an event says what happened, and the
 * turn's list of waiting messages changes with it.
 *
 * A message waits while a queued turn lists it. A claim locks the same conversation and raises its version, so either
 * the turn starts with the change, or the change finds the turn claimed and does nothing.
 */
import type { Config, Content, EventData, Mark } from '@turnkeep/contracts'
import { findAgent, NO_LINEAGE } from '@turnkeep/contracts'
import { lockState, readWaitingMessage, type TurnRow } from '@turnkeep/db'
import type { Transaction } from '../database/store.ts'
import { changeConversation, type LockedConversation } from '../turns/locked-conversation.ts'
import { appendMessage, checkMessageSize, promptBytesOf } from './content.ts'

export interface StoredMessage {
  workspaceId: string
  conversationId: string
  seq: number
}

/** Who made the change. Unless that is the message's sender, nothing happens. */
type Author = { issuer: string; user: string }

async function ifWaiting<A>(
  tx: Transaction,
  { workspaceId, conversationId: id, seq }: StoredMessage,
  author: Author | undefined,
  change: (conversation: LockedConversation, turn: TurnRow, bytes: number) => Promise<A>,
): Promise<A | undefined> {
  const state = await lockState(tx.db, { workspaceId, id })
  const turn = state?.open.find(({ status, pending }) => status === 'queued' && pending.includes(seq))
  const message = state && turn && (await readWaitingMessage(tx.db, state.row, seq))
  if (!message) return undefined
  const { sender, text, quoted } = message
  const isSender = sender.kind === 'person' && sender.issuer === author?.issuer && sender.user === author.user
  if (author && !isSender) return undefined
  return changeConversation(tx, state.row, (conversation) =>
    change(conversation, turn, promptBytesOf({ text, quoted })),
  )
}

/**
 * The new version keeps the message's place in its turn, and is never read as a command or an answer. Returns its
 * sequence number, or undefined if nothing was changed.
 */
export function replaceMessage(
  tx: Transaction,
  message: StoredMessage,
  { author, content, mark }: { author: Author; content: Content; mark: Mark },
  config: Config,
): Promise<number | undefined> {
  return ifWaiting(tx, message, author, async (conversation, turn, oldBytes) => {
    const agent = findAgent(config, conversation.row.agent)
    if (!agent) return undefined
    const bytes = checkMessageSize(content, config.limits) - oldBytes
    const { authority, lane, route } = turn
    const source = { name: route.surface }
    const version = { authority, lane, route, source, content, lineage: { ...NO_LINEAGE, mark } }
    const { seq } = await appendMessage(conversation, turn.id, version, agent, message.seq)
    await conversation.move(turn, { type: 'revised', seq: message.seq, replacement: seq, bytes })
    return seq
  })
}

/** A turn that is left with no message is cancelled. `author` is left out where the platform does not say who it was. */
export async function withdrawMessage(
  tx: Transaction,
  message: StoredMessage,
  { reason, author }: { reason: EventData<'message.withdrawn'>['reason']; author?: Author },
): Promise<boolean> {
  const { seq } = message
  const isWithdrawn = await ifWaiting(tx, message, author, async (conversation, turn, bytes) => {
    conversation.append({ type: 'message.withdrawn', turnId: turn.id, data: { message: seq, reason } })
    const rest = await conversation.move(turn, { type: 'revised', seq, bytes: -bytes })
    if (rest.pending.length === 0)
      await conversation.move(rest, { type: 'cancelled', reason: 'requested', by: turn.authority.principal })
    return true
  })
  return isWithdrawn ?? false
}
