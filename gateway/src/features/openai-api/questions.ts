/**
 * A question from `ask_user` is a request's reply, and its turn waits for the answer. A client that keeps its own
 * history sends that answer to a new conversation. The first turn must end then, or it would wake at its deadline and
 * could do again what the second has done.
 */
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { Refusal } from '../../access/refusal.ts'
import type { Api } from '../../core/api/handler.ts'
import { cancelTurn } from '../turns/cancel.ts'

/** A caller who may see the turn and may not cancel it leaves it waiting. */
export function withdrawQuestion(caller: Caller, turnId: string): Api<void> {
  return Effect.catchIf(
    cancelTurn(caller, turnId),
    (error) => error instanceof Refusal,
    () => Effect.void,
  )
}
