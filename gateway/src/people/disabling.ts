import type { Principal } from '@turnkeep/contracts'
import { lockSchedule, openTurnsOf, type Ref, revokeRights, schedulesOf } from '@turnkeep/db'
import { Effect } from 'effect'
import { changeTurn } from '../conversations/locked.ts'
import type { Hints } from '../hints/hints.ts'
import { auditSchedule } from '../schedules/controls.ts'
import { stop } from '../schedules/locked.ts'
import { query, type Store, type StoreError, transaction } from '../store.ts'

/** Ends what a person holds and has under way, once they are marked as disabled. Safe to repeat. */
export const windDown = Effect.fnUntraced(function* (
  person: Ref,
  by: Principal,
): Effect.fn.Return<void, StoreError, Store | Hints> {
  yield* transaction(async ({ tx, hint }) => {
    for (const key of await revokeRights(tx, person)) hint({ kind: 'revoked', key })
  })
  for (const ref of yield* query((db) => schedulesOf(db, person))) {
    yield* transaction(async (unit) => {
      const row = await lockSchedule(unit.tx, ref)
      if (row?.status !== 'active') return
      const schedule = { ...unit, row }
      await stop(schedule, 'paused', 'The person for whom it runs was disabled.')
      await auditSchedule(schedule, by, 'paused')
    })
  }
  const cause = { type: 'cancelled', reason: 'requested', by } as const
  for (const ref of yield* query((db) => openTurnsOf(db, person))) {
    yield* transaction((unit) =>
      changeTurn(unit, ref, (conversation, turn) => conversation.move(turn, cause)),
    )
  }
})
