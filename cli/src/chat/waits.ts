/** Keeps track of the turn that is parked, if one is, and has its need attended to once. */
import type { TranscriptEvent, TurnWait } from '@turnkeep/contracts'
import { type Attended, attend, type Desk } from './attendant.ts'

export interface Waits {
  park(turnId: string, kind: TurnWait): void
  observe(event: TranscriptEvent): void
  /** Undefined while no turn is parked, and while the person is being asked. */
  state(): Attended | undefined
  close(): void
}

interface Parked {
  turnId: string
  passed: AbortController
  state?: Attended | undefined
}

const UNPARKS: readonly string[] = ['turn.requeued', 'turn.started', 'turn.failed', 'turn.cancelled']

const NOTES = {
  callback: 'Waiting for a tool’s result.',
  model: 'Waiting for the model, whose provider has asked for a pause.',
}

export function createWaits(desk: Desk, changed: () => void, lost: (error: unknown) => void): Waits {
  let parked: Parked | undefined

  function close(): void {
    parked?.passed.abort()
    parked = undefined
  }

  async function serve(wait: Parked, kind: TurnWait): Promise<Attended | undefined> {
    if (kind === 'callback' || kind === 'model') {
      desk.view.line({ note: NOTES[kind], style: 'dim' })
      return 'elsewhere'
    }
    const { signal } = wait.passed
    // Whatever goes wrong with the connection, the turn is still parked when it is back.
    const options = { signal, retryFor: Number.POSITIVE_INFINITY }
    const turn = await desk.remote.client.outcome(wait.turnId, options)
    signal.throwIfAborted()
    return turn.needs ? attend(desk, turn, turn.needs, signal) : undefined
  }

  function park(turnId: string, kind: TurnWait): void {
    close()
    const wait: Parked = { turnId, passed: new AbortController() }
    parked = wait
    serve(wait, kind).then(
      (state) => {
        wait.state = state
        changed()
      },
      (error) => wait.passed.signal.aborted || lost(error),
    )
  }

  return {
    park,
    close,
    state: () => parked?.state,
    observe(event) {
      if (event.type === 'turn.waiting' && event.turnId) park(event.turnId, event.data.for)
      else if (event.turnId !== parked?.turnId) return
      else if (UNPARKS.includes(event.type)) close()
      // The turn may stay parked on another approval, with no event to say so.
      else if (event.type === 'approval.closed') park(parked.turnId, 'approval')
    },
  }
}
