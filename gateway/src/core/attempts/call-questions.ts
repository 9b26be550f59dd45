/**
 * A running call can ask its turn's sender a question. The turn parks, so its attempt is over, and the call stays on the
 * node that started it. Its action waits for the `answer`, and then for the call's result as for a `callback`. Both waits
 * have a deadline, which ends the action if that node has died.
 *
 * These writes come after the attempt's fence has fallen. They are guarded by the action's own attempt, and start nothing.
 */
import type { CallQuestion } from '@turnkeep/contracts'
import {
  type ActionRow,
  readAction,
  readEventsBefore,
  readOpenActions,
  type TurnRow,
  updateAction,
} from '@turnkeep/db'
import type { Ending } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { endAction } from '../actions/ending.ts'
import { takeLateResult } from '../actions/resolving.ts'
import { wakeTurn } from '../actions/waits.ts'
import { query, retryWhileUnavailable, type StoreServices, transaction } from '../database/store.ts'
import { NodeStatus } from '../node/node.ts'
import { notifySender } from '../transcript/notices.ts'
import { changeTurn, type LockedConversation } from '../turns/locked-conversation.ts'

const POLL_MS = 300
/** How long past a deadline the call's node has to show that it lives. */
const GRACE_MS = 10_000
const LAST_SEQ = 2 ** 31 - 1
/** More than can queue up behind a turn between two polls. */
const MESSAGES_READ = 100

/** A child has no person, a client that asked for JSON cannot take a question, and nobody attends automation. */
export function canBeAsked({ route, outputSchema, lane, givenCall }: TurnRow): boolean {
  return route.surface !== 'child' && !outputSchema && !givenCall && lane === 'interactive'
}

/** The call's question is settled, and the call goes on. `withinMs` is how long its node may now stay silent. */
export async function resumeCall(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  withinMs = 0,
): Promise<void> {
  const waitMs = withinMs + GRACE_MS
  await updateAction(conversation.db, action, { status: 'waiting', waitingFor: 'callback', waitMs })
  await wakeTurn(conversation, turn)
}

/** Does nothing if another attempt has started the action since. */
function changeAction<A>(
  claimed: TurnRow,
  id: string,
  work: (conversation: LockedConversation, turn: TurnRow, action: ActionRow) => Promise<A>,
): Effect.Effect<A | undefined, never, StoreServices> {
  return retryWhileUnavailable(
    transaction((tx) =>
      changeTurn(tx, claimed, async (conversation, turn) => {
        const action = await readAction(conversation.db, { id, workspaceId: claimed.workspaceId })
        return action.attempt === claimed.attempt ? work(conversation, turn, action) : undefined
      }),
    ),
  )
}

async function putQuestion(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  { text, options, within }: CallQuestion,
): Promise<boolean> {
  // This repeats a commit whose answer was lost.
  if (action.waitingFor === 'answer') return true
  const open = await readOpenActions(conversation.db, turn)
  // With two questions open, a reply could be meant for either.
  if (action.endedAt !== null || open.some(({ waitingFor }) => waitingFor === 'answer')) return false
  const waitMs = within + GRACE_MS
  await updateAction(conversation.db, action, { status: 'waiting', waitingFor: 'answer', waitMs })
  const data = { actionId: action.id, text, options }
  await notifySender(conversation, turn.route, { type: 'question.asked', turnId: turn.id, data })
  await wakeTurn(conversation, turn)
  return true
}

/** Gives the answer, or undefined if none comes: in time, before the turn is cancelled, and before the node stops. */
export const askDuringCall = Effect.fnUntraced(function* (
  claimed: TurnRow,
  id: string,
  question: CallQuestion,
  { onAsked, resultWithin }: { onAsked(): void; resultWithin: number },
): Effect.fn.Return<string | undefined, never, StoreServices | NodeStatus> {
  const { stopping } = yield* NodeStatus
  const { workspaceId, conversationId } = claimed
  const giveUpAt = performance.now() + question.within
  const isGivenUp = (): boolean =>
    stopping.isOpen() || question.signal.aborted || performance.now() > giveUpAt
  if (isGivenUp() || !(yield* changeAction(claimed, id, (...locked) => putQuestion(...locked, question))))
    return undefined
  onAsked()

  const read = retryWhileUnavailable(query((db) => readAction(db, { id, workspaceId })))
  while (!isGivenUp() && (yield* read).waitingFor === 'answer') yield* Effect.sleep(POLL_MS)

  return yield* changeAction(claimed, id, async (conversation, turn, action) => {
    if (action.endedAt !== null) return undefined
    await resumeCall(conversation, turn, action, resultWithin)
    const { events } = await readEventsBefore(
      conversation.db,
      { id: conversationId, workspaceId },
      { before: LAST_SEQ, limit: MESSAGES_READ, types: ['message.user', 'question.asked'] },
    )
    const last = events.findLast(({ turnId }) => turnId === turn.id)
    return last?.type === 'message.user' ? last.data.text : undefined
  })
})

/** Ends an action that has asked a question. If the action has ended meanwhile, the result is a late one. */
export function finishAfterQuestion(
  claimed: TurnRow,
  id: string,
  ending: Ending,
): Effect.Effect<void, never, StoreServices> {
  const { status, text } = ending
  return changeAction(claimed, id, async (conversation, turn, action): Promise<undefined> => {
    if (action.endedAt === null) {
      await endAction(conversation, action, ending)
      await wakeTurn(conversation, turn)
    } else if (status === 'succeeded' || status === 'failed')
      await takeLateResult(conversation, turn, action, { status, text }, 'Its result came late.')
  })
}
