/**
 * The pure function that decides how a turn changes. It takes the turn and a cause, and gives the new values of the
 * turn's row and the events to append. The only change that it does not decide is the claim (`attempts/claim.ts`,
 * `intake/early-claim.ts`).
 */
import {
  type EventData,
  hasEnded,
  type NewEvent,
  type Principal,
  type TurnWait,
  type WaitKind,
} from '@turnkeep/contracts'
import type { TurnPatch, TurnQueue, TurnRow } from '@turnkeep/db'
import type { ModelStep, TurnOutcome } from '@turnkeep/runtime'

/** After this many crashes with no committed step, a turn runs apart from the other suspects. */
const CRASHES_TO_SUSPECT = 2
const CRASHES_TO_FAIL = 5

export type Conclusion = Extract<TurnOutcome, { status: 'completed' | 'failed' }>

const reasonsToWait: Record<TurnWait, string> = {
  approval: 'an action needs approval',
  connection: 'a tool needs someone to connect an account',
  answer: 'the agent has asked someone a question',
  callback: 'a tool has yet to report back',
  child: 'delegated work is still under way',
  model: 'the model’s provider has asked for a pause',
}

/** A clause that follows "because". */
export function describeWait(wait: TurnWait): string {
  return reasonsToWait[wait]
}

export type Cause =
  | { type: 'joined'; seq: number; bytes: number }
  /** A waiting message was replaced, or else withdrawn. `bytes` is the change in the size of the turn's input. */
  | { type: 'revised'; seq: number; replacement?: number; bytes: number }
  /** `steering` are the messages of the turns that merge into this one. */
  | { type: 'tookInput'; steering: number[] }
  | { type: 'stepped'; response: ModelStep }
  /** A tool's result was committed. */
  | { type: 'acted' }
  | { type: 'parked'; waitingFor: WaitKind }
  /** `principal` has been told why its message waits. */
  | { type: 'told'; principal: string }
  /** The model's provider asked for a long pause. */
  | { type: 'rateLimited'; ms: number }
  | { type: 'woken' }
  /** An operator has paused its agent, so it goes back to the queue and waits there. */
  | { type: 'agentPaused' }
  /** The gateway has answered a command itself, so the turn never runs. */
  | { type: 'answered'; reply: string }
  | { type: 'settled'; outcome: Conclusion }
  | { type: 'cancelled'; reason: EventData<'turn.cancelled'>['reason']; by: Principal }
  | { type: 'merged'; into: string }
  | { type: 'released' }
  /** `barredTools` are added to those that the turn may not call. */
  | { type: 'crashed'; barredTools?: string[] }

export interface Transition {
  patch: TurnPatch
  events: NewEvent[]
}

export function queueFor(turn: Pick<TurnRow, 'crashes'>): TurnQueue {
  return turn.crashes >= CRASHES_TO_SUSPECT ? 'suspects' : 'turns'
}

function completion({ id: turnId }: TurnRow, text: string, lastSeq: number): Transition {
  return {
    patch: { status: 'completed', nodeId: null, replySeq: lastSeq + 1 },
    events: [
      { type: 'message.assistant', turnId, data: { text } },
      { type: 'turn.completed', turnId, data: {} },
    ],
  }
}

/** Undefined when `cause` changes nothing, which makes every cause safe to repeat. The events will follow `lastSeq`. */
export function transition(turn: TurnRow, cause: Cause, lastSeq: number): Transition | undefined {
  if (hasEnded(turn.status)) return undefined
  const turnId = turn.id
  const isRunning = turn.status === 'running'

  switch (cause.type) {
    case 'joined':
      return {
        patch: { pending: [...turn.pending, cause.seq], inputBytes: turn.inputBytes + cause.bytes },
        events: [],
      }

    case 'revised': {
      if (turn.status !== 'queued' || !turn.pending.includes(cause.seq)) return undefined
      const pending = turn.pending.flatMap((seq) => (seq === cause.seq ? (cause.replacement ?? []) : seq))
      return { patch: { pending, inputBytes: Math.max(turn.inputBytes + cause.bytes, 0) }, events: [] }
    }

    case 'tookInput': {
      const { attempt } = turn
      const messages = [...turn.pending, ...cause.steering]
      const events: NewEvent[] = []
      if (turn.startedAttempt < attempt) events.push({ type: 'turn.started', turnId, data: { attempt } })
      if (messages.length > 0) events.push({ type: 'turn.input', turnId, data: { messages } })
      return isRunning && events.length > 0
        ? { patch: { pending: [], startedAttempt: attempt }, events }
        : undefined
    }

    case 'stepped':
      if (!isRunning || cause.response.step <= turn.steps) return undefined
      return {
        patch: {
          steps: cause.response.step,
          crashes: 0,
          ...(cause.response.misfit && { misfits: turn.misfits + 1 }),
        },
        events: [{ type: 'model.response', turnId, data: cause.response }],
      }

    case 'acted':
      return isRunning && turn.crashes > 0 ? { patch: { crashes: 0 }, events: [] } : undefined

    case 'parked': {
      const { waitingFor } = cause
      if (turn.status === 'queued' || turn.waitingFor === waitingFor) return undefined
      return {
        patch: { status: 'waiting', waitingFor, nodeId: null, crashes: 0, told: [] },
        events: [{ type: 'turn.waiting', turnId, data: { for: waitingFor } }],
      }
    }

    case 'rateLimited':
      if (!isRunning) return undefined
      return {
        patch: {
          status: 'waiting',
          waitingFor: 'model',
          pauseMs: cause.ms,
          pauses: turn.pauses + 1,
          nodeId: null,
          told: [],
        },
        events: [{ type: 'turn.waiting', turnId, data: { for: 'model' } }],
      }

    case 'answered':
      return turn.attempt === 0 ? completion(turn, cause.reply, lastSeq) : undefined

    case 'told':
      return turn.told.includes(cause.principal)
        ? undefined
        : { patch: { told: [...turn.told, cause.principal] }, events: [] }

    case 'woken':
      if (turn.status === 'queued') return undefined
      return {
        patch: { status: 'queued', waitingFor: null, nodeId: null },
        events: [{ type: 'turn.requeued', turnId, data: { reason: 'woken' } }],
      }

    case 'agentPaused':
      if (!isRunning) return undefined
      return {
        patch: { status: 'queued', nodeId: null },
        events: [{ type: 'turn.requeued', turnId, data: { reason: 'paused' } }],
      }

    case 'settled': {
      const { outcome } = cause
      if (!isRunning) return undefined
      if (outcome.status === 'failed') {
        const { error, diagnosis } = outcome
        return {
          patch: { status: 'failed', nodeId: null, error },
          events: [
            { type: 'diagnostic', turnId, data: { code: error.code, detail: diagnosis } },
            { type: 'turn.failed', turnId, data: { error } },
          ],
        }
      }
      if (!('response' in outcome)) return completion(turn, outcome.reply, lastSeq)
      const { response, reply = response.text } = outcome
      const { patch, events } = completion(turn, reply, lastSeq + 1)
      return {
        patch: { ...patch, steps: response.step },
        events: [{ type: 'model.response', turnId, data: response }, ...events],
      }
    }

    case 'cancelled':
      return {
        patch: { status: 'cancelled', waitingFor: null, nodeId: null },
        events: [{ type: 'turn.cancelled', turnId, data: { reason: cause.reason, by: cause.by } }],
      }

    case 'merged':
      if (turn.attempt > 0) return undefined
      return {
        patch: { status: 'merged', mergedInto: cause.into, pending: [] },
        events: [{ type: 'turn.merged', turnId, data: { into: cause.into } }],
      }

    case 'released':
    case 'crashed': {
      if (!isRunning) return undefined
      const crashes = turn.crashes + (cause.type === 'crashed' ? 1 : 0)
      if (crashes < CRASHES_TO_FAIL) {
        const patch = { status: 'queued', nodeId: null, crashes } as const
        const requeued: NewEvent = { type: 'turn.requeued', turnId, data: { reason: cause.type } }
        const barred = (cause.type === 'crashed' && cause.barredTools) || []
        if (barred.length === 0) return { patch, events: [requeued] }
        const detail = `Its node froze, or died again, with calls of these tools open: ${barred.join(', ')}.`
        return {
          patch: { ...patch, barredTools: [...new Set([...(turn.barredTools ?? []), ...barred])] },
          events: [{ type: 'diagnostic', turnId, data: { code: 'tools_barred', detail } }, requeued],
        }
      }
      const outcome: Conclusion = {
        status: 'failed',
        error: {
          code: 'turn_crashed',
          detail: 'The server stopped each time that it worked on this message.',
        },
        diagnosis: `Its process died ${crashes} times with no step committed between, last as the only suspect there.`,
      }
      return transition(turn, { type: 'settled', outcome }, lastSeq)
    }
  }
}

export interface TurnOutcomeSummary {
  status: 'completed' | 'failed' | 'cancelled' | 'timeout'
  /** The reply, or one sentence on why there is none. */
  text: string
}

/** How the turn ended, from the events of its last transition. Undefined for a turn that merged into another. */
export function summariseOutcome(events: readonly NewEvent[]): TurnOutcomeSummary | undefined {
  for (const { type, data } of events) {
    if (type === 'message.assistant') return { status: 'completed', text: data.text }
    if (type === 'turn.failed') return { status: 'failed', text: data.error.detail }
    if (type !== 'turn.cancelled') continue
    return data.reason === 'timeout'
      ? { status: 'timeout', text: 'It ran out of time.' }
      : { status: 'cancelled', text: 'It was cancelled.' }
  }
  return undefined
}
