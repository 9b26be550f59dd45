import type { Principal } from '@turnkeep/contracts'
import { lockSchedule, openTurnsOf, type Ref, revokeRights, schedulesOf } from '@turnkeep/db'
import { Effect } from 'effect'
import type { StoreServices } from '../../core/database/store.ts'
import { query, type StoreError, transaction } from '../../core/database/store.ts'
import { changeTurn } from '../../core/turns/locked-conversation.ts'
import { auditSchedule } from '../schedules/controls.ts'
import { stop } from '../schedules/locked.ts'

/** Ends what a person holds and has under way, once they are marked as disabled. Safe to repeat. */
export const windDown = Effect.fnUntraced(function* (
  person: Ref,
  by: Principal,
): Effect.fn.Return<void, StoreError, StoreServices> {
  yield* transaction(async ({ db, hint }) => {
    for (const key of await revokeRights(db, person)) hint({ kind: 'revoked', key })
  })
  for (const ref of yield* query((db) => schedulesOf(db, person))) {
    yield* transaction(async (tx) => {
      const row = await lockSchedule(tx.db, ref)
      if (row?.status !== 'active') return
      const schedule = { ...tx, row }
      await stop(schedule, 'paused', 'The person for whom it runs was disabled.')
      await auditSchedule(schedule, by, 'paused')
    })
  }
  const cause = { type: 'cancelled', reason: 'requested', by } as const
  for (const ref of yield* query((db) => openTurnsOf(db, person))) {
    yield* transaction((tx) => changeTurn(tx, ref, (conversation, turn) => conversation.move(turn, cause)))
  }
})
