import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { mayCancelTurn } from '../../access/permissions.ts'
import { refuse } from '../../access/refusal.ts'
import type { Api } from '../../core/api/handler.ts'
import { transaction } from '../../core/database/store.ts'
import { openTurn } from '../../core/feed/turns.ts'
import { changeTurn } from '../../core/turns/locked-conversation.ts'

/** A turn that has ended stays as it is. */
export const cancelTurn: (caller: Caller, id: string) => Api<void> = Effect.fnUntraced(
  function* (caller, id) {
    const visible = yield* openTurn(caller, id)
    if (!mayCancelTurn(caller, visible.authority))
      return yield* refuse('forbidden', 'Only whoever asked for a turn, or an operator, can cancel it.')
    const cause = { type: 'cancelled', reason: 'requested', by: caller.principal } as const
    yield* transaction((tx) =>
      changeTurn(tx, visible, (conversation, turn) => conversation.move(turn, cause)),
    )
  },
)
