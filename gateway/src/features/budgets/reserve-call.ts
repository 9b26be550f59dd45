/** One attempt's reservations. Each is settled with the attempt's next write, which saves a commit for every call. */

import { randomUUID } from 'node:crypto'
import { findAgent, priceOf } from '@turnkeep/contracts'
import { type ClaimedTurn, type Figures, findCall, isOverdrawn, type Sql, settleCall } from '@turnkeep/db'
import { type CallPlan, OverBudget, type TurnHost, type TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import type { Store } from '../../core/database/store.ts'
import type { Hints } from '../../core/hints/hints.ts'
import { Self } from '../../core/node/node.ts'
import { type FencedWrite, fenced } from '../../core/turns/fence.ts'
import { addEvidence } from '../knowledge/evidence.ts'
import { capsOf, costOf, defaultOutput, isCapped } from './caps.ts'
import { pendingFrame } from './frames.ts'
import { glanceAtSums, type Reserved, reserve, type Terms } from './reserving.ts'

/** Most of a reservation comes back when its call ends, so a turn waits for that, though it holds a slot meanwhile. */
const PATIENCE_MS = 20_000
const FIRST_WAIT_MS = 50
const LONGEST_WAIT_MS = 1000

export interface Ledger {
  reserve: TurnHost['reserve']
  /** A fenced write that first settles what is due. */
  write<A, Known = undefined>(...write: FencedWrite<A, Known>): Effect.Effect<A, TurnLost>
}

export const openLedger = Effect.fnUntraced(function* (
  claimed: ClaimedTurn,
): Effect.fn.Return<Ledger, never, Store | Hints | Self> {
  const self = yield* Self
  const { config } = self
  const services = Effect.provideContext(yield* Effect.context<Store | Hints>())
  const { workspaceId } = claimed
  const { payer } = claimed.mandate
  // Delegated work is under the caps of the turn and the agent that it is done for, and its own agent's for the day.
  const own =
    payer && payer.agent !== claimed.agent
      ? capsOf(config, claimed).filter(({ scope }) => scope.startsWith('agent:'))
      : []
  const caps = [...capsOf(config, { ...claimed, agent: payer?.agent ?? claimed.agent }), ...own]
  const due: { id: string; source: 'reported' | 'estimated'; figures: Figures }[] = []

  const write: Ledger['write'] = (work, read) =>
    fenced(
      claimed,
      async (conversation, turn, known) => {
        for (const { id, source, figures } of due)
          await settleCall(conversation.later, { id, workspaceId }, source, figures)
        return work(conversation, turn, known)
      },
      read,
    ).pipe(
      Effect.tap(() => Effect.sync(() => due.splice(0))),
      services,
    )

  function tryToReserve(plan: CallPlan, terms: Terms, isFirst: boolean): Effect.Effect<Reserved, TurnLost> {
    let tries = 0
    // What is due is still in the sums, which errs on the safe side.
    const glance = isFirst ? (db: Sql) => glanceAtSums(db, workspaceId, caps) : undefined
    return write(async (conversation, turn, sums) => {
      // The first try may have committed unseen.
      const made = tries++ > 0 && (await findCall(conversation.db, { id: terms.id, workspaceId }))
      if (made) return made
      const reserved = await reserve(conversation, turn, plan, terms, sums)
      if (reserved === 'busy' || 'reached' in reserved) return reserved
      await addEvidence(conversation, turn, plan.evidence ?? [])
      return reserved
    }, glance).pipe(
      Effect.catchDefect((defect) =>
        isOverdrawn(defect) ? tryToReserve(plan, terms, false) : Effect.die(defect),
      ),
    )
  }

  return {
    write,
    reserve: Effect.fnUntraced(function* (wanted) {
      const [id, price] = [randomUUID(), priceOf(config, wanted.model)]
      const isChosen = wanted.purpose === 'summary' || findAgent(config, claimed.agent)?.maxOutputTokens
      const plan = isChosen
        ? wanted
        : { ...wanted, outputTokens: Math.min(wanted.outputTokens, defaultOutput(caps, price)) }
      const terms = { id, caps, price, frame: pendingFrame(self, workspaceId, plan.frame) }
      let reserved = yield* tryToReserve(plan, terms, true)
      const giveUpAt = performance.now() + PATIENCE_MS
      for (let ms = FIRST_WAIT_MS; reserved === 'busy'; ms = Math.min(ms * 2, LONGEST_WAIT_MS)) {
        if (performance.now() > giveUpAt) {
          return yield* new OverBudget({
            detail: 'What is left of today’s budget is set aside for other turns. Try again later.',
          })
        }
        yield* Effect.sleep(ms)
        reserved = yield* tryToReserve(plan, terms, false)
      }
      if ('reached' in reserved)
        return yield* new OverBudget({ detail: `${reserved.reached.label} is used up.` })
      terms.frame.markStored()
      return {
        maxOutputTokens: caps.some(isCapped) ? reserved.outputTokens : undefined,
        settle(usage, source) {
          const { inputTokens, outputTokens, cacheReadTokens = 0 } = usage
          due.push({
            id,
            source,
            figures: { inputTokens, outputTokens, cacheReadTokens, cost: costOf(price, usage) },
          })
        },
      }
    }),
  }
})
