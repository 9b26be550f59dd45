/** Sets each model call's cost aside before the call is made, and books what it used with the turn's next write. */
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
import { capsOf, costOf, defaultOutput, isCapped } from './caps.ts'
import { pendingFrame } from './frames.ts'
import type { Reserved, Terms } from './reserving.ts'
import { glanceAtSums, reserve } from './reserving.ts'

/** Most of a reservation comes back when its call ends. So a turn waits a while for other turns' calls, although it keeps its slot. */
const whileOthersReserve = Schedule.min([
  Schedule.exponential('50 millis'),
  Schedule.spaced('1 second'),
]).pipe(Schedule.upTo({ duration: '20 seconds' }))

/** Delegated work is under the caps of the turn and the agent that it is done for, and under its own agent's daily cap. */
function capsOfTurn(
  config: Config,
  { workspaceId, agent, authority: { principal }, lineage: { payer } }: ClaimedTurn,
): Cap[] {
  const own = capsOf(config, { workspaceId, agent, principal })
  if (!payer || payer.agent === agent) return own
  return [
    ...capsOf(config, { workspaceId, agent: payer.agent, principal }),
    ...own.filter(({ scope }) => scope.startsWith('agent:')),
  ]
}

/** With `mayGlance`, it first reads the sums without their locks, which is enough while no cap is near. */
function tryToReserve(
  writer: TurnWriter,
  plan: CallPlan,
  terms: Terms,
  mayGlance: boolean,
): Effect.Effect<Reserved, TurnLost> {
  const { workspaceId } = writer.turn
  let tries = 0
  // The turn's last call is still in the sums at its reserved size, which errs on the safe side.
  const glance = mayGlance ? (db: Sql) => glanceAtSums(db, workspaceId, terms.caps) : undefined
  return writer
    .write(async (conversation, turn, sums) => {
      // The try before may have committed, although its answer was lost.
      const stored = tries++ > 0 && (await findCall(conversation.db, { id: terms.id, workspaceId }))
      if (stored) return stored
      const reserved = await reserve(conversation, turn, plan, terms, sums)
      if (reserved === 'busy' || 'reached' in reserved) return reserved
      await addEvidence(conversation, turn, plan.evidence ?? [])
      return reserved
    }, glance)
    .pipe(
      Effect.catchDefect((defect) =>
        isOverBudget(defect) ? tryToReserve(writer, plan, terms, false) : Effect.die(defect),
      ),
    )
}

export const reserveBudget: HookRegistration = modelCallStarting.on(
  Effect.fnUntraced(function* (writer, wanted) {
    const { config, secrets } = yield* ActiveConfig
    const { workspaceId, agent } = writer.turn
    const [id, price, caps] = [randomUUID(), priceOf(config, wanted.model), capsOfTurn(config, writer.turn)]
    const hasChosenLimit = wanted.purpose === 'summary' || findAgent(config, agent)?.maxOutputTokens
    const plan = hasChosenLimit
      ? wanted
      : { ...wanted, outputTokens: Math.min(wanted.outputTokens, defaultOutput(caps, price)) }
    const terms = {
      id,
      caps,
      price,
      frame: pendingFrame((yield* NodeInfo).id, secrets, workspaceId, plan.frame),
    }

    let reserved = yield* tryToReserve(writer, plan, terms, true)
    if (reserved === 'busy') {
      const again = tryToReserve(writer, plan, terms, false)
      reserved = yield* Effect.repeat(again, {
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
    terms.frame.markStored()

    return {
      maxOutputTokens: caps.some(isCapped) ? reserved.outputTokens : undefined,
      settle(usage, source) {
        const { inputTokens, outputTokens, cacheReadTokens = 0 } = usage
        const figures = { inputTokens, outputTokens, cacheReadTokens, cost: costOf(price, usage) }
        writer.withNextWrite(({ buffered }) => settleCall(buffered, { id, workspaceId }, source, figures))
      },
    }
  }),
)

/** A turn that is cut short leaves no call reserved. */
export const bookUnfinishedCalls: HookRegistration = turnStopping.on(async ({ buffered }, turn, next) => {
  if (turn.status === 'running' && next !== 'completed') await abandonCalls(buffered, turn)
})
