/**
 * Erases a person in many transactions. What is needed to find a copy (such as the person's names) is erased after the
 * copies, so that an erasure which broke off can be run again and still find the rest.
 */
import { type Principal, privateTo } from '@turnkeep/contracts'
import {
  blankJobs,
  blankPrincipals,
  blankRecords,
  blankTurns,
  blankWork,
  deleteItems,
  findPerson,
  findPersonTraces,
  finishErasure,
  insertAudit,
  lockBoard,
  lockConversation,
  lockOpenTurns,
  lockSearchIndex,
  memoriesOf,
  nextConversations,
  type PersonTraces,
  pinnedBy,
  type Ref,
  readMarkedEvents,
  rewriteEvents,
  takeStalledErasures,
  updateState,
} from '@turnkeep/db'
import type { Scope } from 'effect'
import { Effect } from 'effect'
import { serverCaller } from '../../access/caller.ts'
import { GatewayTools } from '../../core/actions/gateway-tool.ts'
import type { StoreServices } from '../../core/database/store.ts'
import { query, type StoreError, transaction } from '../../core/database/store.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { every } from '../../core/node/worker.ts'
import { artifactsOf } from '../../core/transcript/artifacts.ts'
import { changeConversation } from '../../core/turns/locked-conversation.ts'
import { eraseFromEvent, withoutPins } from './blanking.ts'
import { endAccessAndWork } from './disabling.ts'

const BATCH = { memories: 200, conversations: 100, events: 100 }
const BEFORE_ALL_IDS = '00000000-0000-0000-0000-000000000000'
const SWEEP_MS = 60_000
const STALLED_AFTER_MS = 600_000

const eraseMemories = Effect.fnUntraced(function* (person: Ref, actor: Principal) {
  const { workspaceId, id: personId } = person
  for (;;) {
    const indexes = yield* query((db) => memoriesOf(db, person, BATCH.memories))
    if (indexes.length === 0) return
    for (const { ids, ...index } of indexes) {
      yield* transaction(async ({ db, buffered }) => {
        for (const target of await deleteItems(db, await lockSearchIndex(db, index), ids))
          await insertAudit(buffered, {
            workspaceId,
            actor,
            what: 'memory.erased',
            target,
            detail: { personId },
          })
      })
    }
  }
})

const eraseInConversation = Effect.fnUntraced(function* (
  ref: Ref,
  firstSeq: number,
  traces: PersonTraces,
  by: Principal,
) {
  const { person } = traces
  const { resultClasses } = yield* GatewayTools
  const start = yield* transaction(async (tx) => {
    const row = await lockConversation(tx.db, ref)
    if (!row) return undefined
    const isOwn = row.audience === privateTo(person.id)
    const lastSeq = await changeConversation(tx, row, async (conversation) => {
      for (const turn of isOwn ? (await lockOpenTurns(tx.db, row)).reverse() : [])
        await conversation.move(turn, { type: 'cancelled', reason: 'requested', by })
      return conversation.lastSeq()
    })
    await blankTurns(tx.db, row, person)
    const pins = await pinnedBy(tx.db, row, person)
    await updateState(tx.db, row, { pins: isOwn ? {} : withoutPins(row.pins, pins) })
    return { lastSeq, quotes: { ...traces, pins, resultClasses } }
  })
  if (!start) return

  for (let through = start.lastSeq; through >= firstSeq; through -= BATCH.events) {
    const range = { from: Math.max(through - BATCH.events + 1, firstSeq), through }
    yield* transaction(async ({ db }) => {
      const row = await lockConversation(db, ref)
      if (!row) return
      const results = (await readMarkedEvents(db, row, traces, range)).map((marked) => ({
        event: marked.event,
        ...eraseFromEvent(marked, start.quotes),
      }))
      await rewriteEvents(
        db,
        row,
        results.map(({ event: { seq }, data }) => ({ seq, data })),
        results.flatMap(({ event, data, isBlank }) => {
          // The new data is of the event's own type, which the result's type does not keep.
          const kept = isBlank ? [] : artifactsOf({ ...event, data } as typeof event)
          return artifactsOf(event).flatMap((artifact) => (kept.includes(artifact) ? [] : artifact.id))
        }),
      )
    })
  }
})

/** `beginErasure` must have committed, so that intake stores no more text from the person. */
export const erase = Effect.fnUntraced(function* (
  ref: Ref,
  by: Principal,
): Effect.fn.Return<void, StoreError, StoreServices | GatewayTools> {
  const person = yield* query((db) => findPerson(db, ref.workspaceId, ref.id))
  if (!person) return
  yield* endAccessAndWork(person, by)
  yield* transaction(({ db }) => blankJobs(db, person))
  yield* eraseMemories(person, by)

  const traces = yield* query((db) => findPersonTraces(db, person))
  for (let after: string | undefined = BEFORE_ALL_IDS; after !== undefined; ) {
    const from: string = after
    const batch = yield* query((db) => nextConversations(db, traces, from, BATCH.conversations))
    for (const { firstSeq, ...each } of batch)
      if (firstSeq !== null) yield* eraseInConversation(each, firstSeq, traces, by)
    after = batch.at(-1)?.id
  }

  yield* transaction(async ({ db }) => {
    await lockBoard(db, person.workspaceId)
    await blankWork(db, person)
  })
  yield* query((db) => blankRecords(db, person))
  yield* query((db) => blankPrincipals(db, person))
  yield* transaction(({ db }) => finishErasure(db, person))
})

const finishStalled = Effect.gen(function* () {
  const { principal } = serverCaller((yield* ActiveConfig).config)
  for (const person of yield* query((db) => takeStalledErasures(db, STALLED_AFTER_MS)))
    yield* erase(person, principal)
})

export const startErasureSweep: Effect.Effect<void, never, NodeServices | GatewayTools | Scope.Scope> = every(
  SWEEP_MS,
  'Finishing erasures',
  finishStalled,
)
