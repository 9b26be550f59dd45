import { type Principal, privateTo } from '@turnkeep/contracts'
import { lockSchedule, openTurnsOf, type PersonRow, revokeRights, schedulesOf } from '@turnkeep/db'
import { Effect } from 'effect'
import type { StoreServices } from '../../core/database/store.ts'
import { query, type StoreError, transaction } from '../../core/database/store.ts'
import { changeTurn } from '../../core/turns/locked-conversation.ts'
import { disconnect } from '../connections/changing.ts'
import { auditSchedule } from '../schedules/controls.ts'
import { stopSchedule } from '../schedules/locked.ts'
import { endConsoleSessions, revokeMintedStaffTokens } from './minted-tokens.ts'

/** Ends the tokens, grants, connections, schedules and turns of a person who is marked as disabled. Safe to repeat. */
export const endAccessAndWork = Effect.fnUntraced(function* (
  person: PersonRow,
  by: Principal,
): Effect.fn.Return<void, StoreError, StoreServices> {
  yield* transaction(async (tx) => {
    for (const key of await revokeRights(tx.db, person)) tx.hint({ kind: 'revoked', key })
    await revokeMintedStaffTokens(tx, person, by)
    await endConsoleSessions(tx, person)
    await disconnect(tx, { workspaceId: person.workspaceId, holder: privateTo(person.id) }, by)
  })
  for (const ref of yield* query((db) => schedulesOf(db, person))) {
    yield* transaction(async (tx) => {
      const row = await lockSchedule(tx.db, ref)
      if (row?.status !== 'active') return
      const schedule = { ...tx, row }
      await stopSchedule(schedule, 'paused', 'The person for whom it runs was disabled.')
      await auditSchedule(schedule, by, 'paused')
    })
  }
  const cause = { type: 'cancelled', reason: 'requested', by } as const
  for (const ref of yield* query((db) => openTurnsOf(db, person))) {
    yield* transaction((tx) => changeTurn(tx, ref, (conversation, turn) => conversation.move(turn, cause)))
  }
})
