/** Waits for a turn on behalf of one call, and tells the client how it is getting on. */
import { type Delta, hasEnded, type Receipt, type TranscriptEvent } from '@turnkeep/contracts'
import { Effect, Latch } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import { type Api, failAsRefusal, whileAuthorized } from '../../core/api/handler.ts'
import { openFeed, type Subscriber } from '../../core/feed/feed.ts'
import { RESULT_TOOL } from './results.ts'
import { needsPerson, readReport, type TurnReport } from './turn-report.ts'

export type OnProgress = (message: string) => void

/** How often a draft is reported at most. The transport buffers whatever a slow client has not read. */
const DRAFT_INTERVAL_MS = 1000

/** After one of these, of any turn in the conversation, the call may have its answer. */
const RESTING_EVENTS: readonly TranscriptEvent['type'][] = [
  'turn.completed',
  'turn.failed',
  'turn.cancelled',
  'turn.merged',
  'turn.waiting',
  'approval.requested',
  'connection.requested',
]

/** Only events that a `user` may see have a text here. */
function progressOf({ type, data }: TranscriptEvent): string | undefined {
  if (type === 'turn.started') return 'The agent is working.'
  if (type === 'action.started') return `Calling ${data.tool}.`
  if (type === 'action.ended') return `The call of ${data.tool} has ended: ${data.status}.`
  if (type === 'child.started') return `Delegated to ${data.agent}.`
  return type === 'notice' ? data.text : undefined
}

function createSubscriber(
  turnId: string,
  onProgress: OnProgress | undefined,
  onRest: () => void,
): Subscriber<never> {
  let draftReportedAt = Number.NEGATIVE_INFINITY
  return {
    event: (event: TranscriptEvent) =>
      Effect.sync(() => {
        const message = event.turnId === turnId && progressOf(event)
        if (message) onProgress?.(message)
        if (RESTING_EVENTS.includes(event.type)) onRest()
      }),
    delta: (delta: Delta) =>
      Effect.sync(() => {
        if (delta.turnId !== turnId || performance.now() - draftReportedAt < DRAFT_INTERVAL_MS) return
        draftReportedAt = performance.now()
        onProgress?.(`Writing: ${delta.offset + delta.text.length} characters so far.`)
      }),
  }
}

/**
 * Ends when the turn has ended or needs a person, or after `wait` seconds. The message is committed by now, so an outage
 * must not look like a failure, after which a client would send the message again.
 */
export function followTurn(
  caller: Caller,
  { turnId, conversationId, seq }: Omit<Receipt, 'duplicate'>,
  { wait, onProgress }: { wait: number; onProgress: OnProgress | undefined },
): Api<TurnReport> {
  const read = readReport(caller, turnId)
  const untilAtRest = Effect.gen(function* () {
    const feed = yield* openFeed(caller, conversationId, seq)
    const changed = Latch.makeUnsafe()
    const check = Effect.gen(function* () {
      while (true) {
        const report = yield* read
        if (hasEnded(report.status) || needsPerson(report)) return report
        yield* changed.await
        changed.closeUnsafe()
      }
    })
    const subscriber = createSubscriber(turnId, onProgress, () => changed.openUnsafe())
    return yield* Effect.raceFirst(feed.run(subscriber), check)
  }).pipe(Effect.scoped)

  const waiting = Effect.timeoutOrElse(whileAuthorized(caller, untilAtRest), {
    duration: wait * 1000,
    orElse: () => read,
  })
  return Effect.mapError(failAsRefusal(waiting), ({ code, detail }) =>
    refuse(
      code,
      `${detail} Turn ${turnId} was accepted, so do not send its message again. ${RESULT_TOOL} gives its state.`,
    ),
  )
}
