/**
 * Where budgets join a turn. Before each model call, a hook reserves the call's worst-case cost (`reserving.ts`). After
 * the call, the reservation is replaced by the real usage, as part of the turn's next write.
 */
import { randomUUID } from 'node:crypto'
import type { Config } from '@turnkeep/contracts'
import { findAgent, priceOf } from '@turnkeep/contracts'
import type { ClaimedTurn, Sql } from '@turnkeep/db'
import { abandonCalls, findCall, isOverBudget, settleCall } from '@turnkeep/db'
import type { CallPlan, TurnLost } from '@turnkeep/runtime'
import { OverBudget } from '@turnkeep/runtime'
import { Effect, Schedule } from 'effect'
import { modelCallStarting } from '../../core/attempts/host.ts'
import type { TurnWriter } from '../../core/attempts/turn-writer.ts'
import type { HookRegistration } from '../../core/hooks.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { turnStopping } from '../../core/turns/locked-conversation.ts'
import { addEvidence } from '../knowledge/evidence.ts'
import type { Cap } from './caps.ts'
import { capsOf, costOf, defaultOutputTokens, isCapped } from './caps.ts'
import { pendingFrame } from './frames.ts'
import type { ReservationRequest, ReservationResult } from './reserving.ts'
import { readSumsUnlocked, reserve } from './reserving.ts'

/**
 * Most of a reservation is released when its call ends. So a turn that is blocked only by other turns' reservations
 * retries for a while, even though it occupies a slot meanwhile.
 */
const whileOthersReserve = Schedule.min([
  Schedule.exponential('50 millis'),
  Schedule.spaced('1 second'),
]).pipe(Schedule.upTo({ duration: '20 seconds' }))

/** A turn counts against the caps of its root's first turn and agent. If its own agent is another, it has those caps too. */
function capsOfTurn(
  config: Config,
  { workspaceId, agent, authority: { principal }, lineage: { root } }: ClaimedTurn,
): Cap[] {
  const ownCaps = capsOf(config, { workspaceId, agent, principal })
  if (!root) return ownCaps
  const rootCaps = capsOf(config, { workspaceId, agent: root.agent, principal }).map((cap) =>
    cap.scope === 'turn'
      ? { ...cap, label: 'The budget for one turn and all that it sets going', sharedWith: root.turnId }
      : cap,
  )
  const isOfAgent = ({ scope }: Cap): boolean => scope === 'turn' || scope.startsWith('agent:')
  return root.agent === agent ? rootCaps : [...rootCaps, ...ownCaps.filter(isOfAgent)]
}

/**
 * With `mayReadUnlocked`, the daily sums are first read without locks, which is enough while no cap is near. If another
 * turn then takes the room, this tries again with locks.
 */
function tryToReserve(
  writer: TurnWriter,
  plan: CallPlan,
  request: ReservationRequest,
  mayReadUnlocked: boolean,
): Effect.Effect<ReservationResult, TurnLost> {
  const { workspaceId } = writer.turn
  let tries = 0
  // The turn's previous call is still in these sums at its reserved size, which errs on the safe side.
  const readUnlocked = mayReadUnlocked
    ? (db: Sql) => readSumsUnlocked(db, workspaceId, request.caps)
    : undefined
  return writer
    .write(async (conversation, turn, sums) => {
      // The previous try may have committed, although the answer to its commit was lost.
      const stored = tries++ > 0 && (await findCall(conversation.db, { id: request.id, workspaceId }))
      if (stored) return stored
      const reserved = await reserve(conversation, turn, plan, request, sums)
      if (reserved === 'busy' || 'reached' in reserved) return reserved
      await addEvidence(conversation, turn, plan.evidence ?? [])
      return reserved
    }, readUnlocked)
    .pipe(
      Effect.catchDefect((defect) =>
        isOverBudget(defect) ? tryToReserve(writer, plan, request, false) : Effect.die(defect),
      ),
    )
}

export const reserveBudget: HookRegistration = modelCallStarting.on(
  Effect.fnUntraced(function* (writer, wanted) {
    const { config, secrets } = yield* ActiveConfig
    const { workspaceId, agent } = writer.turn
    const [id, price, caps] = [randomUUID(), priceOf(config, wanted.model), capsOfTurn(config, writer.turn)]
    const hasExplicitLimit = wanted.purpose === 'summary' || findAgent(config, agent)?.maxOutputTokens
    const plan = hasExplicitLimit
      ? wanted
      : { ...wanted, outputTokens: Math.min(wanted.outputTokens, defaultOutputTokens(caps, price)) }
    const request = {
      id,
      caps,
      price,
      frame: pendingFrame((yield* NodeInfo).id, secrets, workspaceId, plan.frame),
    }

    let reserved = yield* tryToReserve(writer, plan, request, true)
    if (reserved === 'busy') {
      const tryWithLocks = tryToReserve(writer, plan, request, false)
      reserved = yield* Effect.repeat(tryWithLocks, {
        schedule: whileOthersReserve,
        while: (result): boolean => result === 'busy',
      })
    }
    if (reserved === 'busy')
      return yield* new OverBudget({
        detail: 'What is left of today’s budget is set aside for other turns. Try again later.',
      })
    if ('reached' in reserved)
      return yield* new OverBudget({ detail: `${reserved.reached.label} is used up.` })
    request.frame.markStored()

    return {
      maxOutputTokens: caps.some(isCapped) ? reserved.outputTokens : undefined,
      settle(usage, source) {
        const { inputTokens, outputTokens, cacheReadTokens = 0 } = usage
        const used = { inputTokens, outputTokens, cacheReadTokens, cost: costOf(price, usage) }
        writer.withNextWrite(({ buffered }) => settleCall(buffered, { id, workspaceId }, source, used))
      },
    }
  }),
)

/** When a running turn is interrupted, its open reservations are charged in full, as their real usage is unknown. */
export const chargeUnfinishedCalls: HookRegistration = turnStopping.on(async ({ buffered }, turn, next) => {
  if (turn.status === 'running' && next !== 'completed') await abandonCalls(buffered, turn)
})
