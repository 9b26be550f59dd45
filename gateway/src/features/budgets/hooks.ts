/**
 * Where budgets join a turn. Before each model call, a hook reserves the call's worst-case cost (`reserving.ts`). After
 * the call, the reservation is replaced by the real usage, as part of the turn's next write. A call that is cut off
 * is settled in the same way by the node that ran it, even though that node has lost the turn.
 */
import { randomUUID } from 'node:crypto'
import type { Config } from '@turnkeep/contracts'
import { findAgent, priceOf } from '@turnkeep/contracts'
import type { ClaimedTurn } from '@turnkeep/db'
import { cutOffCalls, findCall, settleCall, storeTokenScale } from '@turnkeep/db'
import type { CallPlan, CallUse, TurnLost } from '@turnkeep/runtime'
import { learnScale, likelyFactor, OverBudget } from '@turnkeep/runtime'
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
import { reserve, scaleOf } from './reserving.ts'

/**
 * Most of a reservation is released when its call ends. So a turn that is blocked only by the reservations of running
 * calls waits for them, even though it occupies a slot meanwhile. The turn's own time-out ends the wait.
 */
const whileOthersReserve = Schedule.min([Schedule.exponential('50 millis'), Schedule.spaced('1 second')])

const NOTHING_SENT: CallUse = { usage: { inputTokens: 0, outputTokens: 0 }, source: 'estimated' }

/** A scale that has moved less than this is not stored, so that turns do not queue for its row. */
const MIN_SCALE_CHANGE = 0.05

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

function tryToReserve(
  writer: TurnWriter,
  plan: CallPlan,
  request: ReservationRequest,
): Effect.Effect<ReservationResult, TurnLost> {
  const { workspaceId } = writer.turn
  let tries = 0
  return writer.write(async (conversation, turn) => {
    // The previous try may have committed, although the answer to its commit was lost.
    const stored = tries++ > 0 && (await findCall(conversation.db, { id: request.id, workspaceId }))
    if (stored) return stored
    const reserved = await reserve(conversation, turn, plan, request)
    if (reserved === 'busy' || 'reached' in reserved) return reserved
    await addEvidence(conversation, turn, plan.evidence ?? [])
    return reserved
  })
}

function settleWithNextWrite(
  { turn, withNextWrite }: TurnWriter,
  { id, price }: ReservationRequest,
  model: string,
  { usage, source, tokenScale }: CallUse,
): void {
  const { workspaceId, tokenScales } = turn
  const { inputTokens, outputTokens, cacheReadTokens = 0 } = usage
  const used = { inputTokens, outputTokens, cacheReadTokens, cost: costOf(price, usage) }
  withNextWrite(({ buffered }) => settleCall(buffered, { ...turn, id }, source, used))
  if (!tokenScale) return

  const known = tokenScales[model]
  const learned = learnScale(known, tokenScale)
  const change = known && Math.max(Math.abs(learned.low - known.low), Math.abs(learned.high - known.high))
  if (change !== undefined && change < MIN_SCALE_CHANGE) return
  tokenScales[model] = learned
  withNextWrite(({ buffered }) => storeTokenScale(buffered, workspaceId, model, learned))
}

export const reserveBudget: HookRegistration = modelCallStarting.on(
  Effect.fnUntraced(function* (writer, wanted) {
    const { config, secrets } = yield* ActiveConfig
    const { workspaceId, agent } = writer.turn
    const [id, price, caps] = [randomUUID(), priceOf(config, wanted.model), capsOfTurn(config, writer.turn)]
    const hasExplicitLimit = wanted.purpose === 'summary' || findAgent(config, agent)?.maxOutputTokens
    const plan = hasExplicitLimit
      ? wanted
      : {
          ...wanted,
          outputTokens: Math.min(wanted.outputTokens, defaultOutputTokens(caps, price, wanted.inputTokens)),
        }
    const request = {
      id,
      tokenScales: writer.turn.tokenScales,
      caps,
      price,
      frame: pendingFrame((yield* NodeInfo).id, secrets, workspaceId, plan.frame),
    }

    // The last call's settlement locks daily sums, which a reservation must lock only after its root.
    yield* writer.commitUnfenced

    let isSettled = false
    const settle = (use: CallUse): void => {
      if (!isSettled) settleWithNextWrite(writer, request, plan.model, use)
      isSettled = true
    }
    // The attempt may be interrupted just when its reservation commits.
    yield* Effect.addFinalizer(() => Effect.sync(() => settle(NOTHING_SENT)))

    let reserved = yield* tryToReserve(writer, plan, request)
    while (reserved === 'busy')
      reserved = yield* Effect.repeat(tryToReserve(writer, plan, request), {
        schedule: whileOthersReserve,
        while: (result): boolean => result === 'busy',
      })
    if ('reached' in reserved)
      return yield* new OverBudget({ detail: `${reserved.reached.label} is used up.` })
    request.frame.markStored()

    const factor = likelyFactor(scaleOf(writer.turn.tokenScales[plan.model], plan))
    return { maxOutputTokens: caps.some(isCapped) ? reserved.outputTokens : undefined, factor, settle }
  }),
)

/** The node that runs such a call settles it when it hears that the turn is no longer its own. */
export const endUnfinishedCalls: HookRegistration = turnStopping.on(async ({ buffered }, turn, next) => {
  if (turn.status === 'running' && next !== 'completed') await cutOffCalls(buffered, turn)
})
