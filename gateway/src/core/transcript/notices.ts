/** What the gateway itself says to a sender while a turn is open: a notice, or the agent's question. */
import type { NewEvent, Route } from '@turnkeep/contracts'
import { runHook } from '../database/store.ts'
import type { Hook } from '../hooks.ts'
import { defineHook } from '../hooks.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'

export type SenderNotice = NewEvent<'notice' | 'question.asked'>

/** Runs after such an event was appended as number `seq`, so that it can also be posted along `route`. */
export const senderNotified: Hook<
  (conversation: LockedConversation, route: Route, event: SenderNotice, seq: number) => Promise<void>
> = defineHook()

export function notifySender(
  conversation: LockedConversation,
  route: Route,
  event: SenderNotice,
): Promise<void> {
  return runHook(conversation, senderNotified, conversation, route, event, conversation.append(event))
}
