/** Tracks the conversation's parked turn, if there is one, and prompts once for what that turn needs. */
import type { TranscriptEvent, TurnWait } from '@turnkeep/contracts'
import { type PromptContext, type PromptResult, promptForNeed } from './prompts.ts'

export interface Waits {
  park(turnId: string, kind: TurnWait): void
  observe(event: TranscriptEvent): void
  /** Undefined while no turn is parked, and while the person is being asked. */
  state(): PromptResult | undefined
  close(): void
}

interface Parked {
  turnId: string
  cancellation: AbortController
  state?: PromptResult | undefined
}

const UNPARKING_EVENTS: readonly string[] = ['turn.requeued', 'turn.started', 'turn.failed', 'turn.cancelled']

const NOTES = {
  callback: 'Waiting for a tool’s result.',
  model: 'Waiting for the model, whose provider has asked for a pause.',
}

export function createWaits(
  context: PromptContext,
  onChange: () => void,
  onLost: (error: unknown) => void,
): Waits {
  let parked: Parked | undefined
  /** The source that each call waits for, by its action's id. */
  const awaitedSources = new Map<string, string>()

  function close(): void {
    parked?.cancellation.abort()
    parked = undefined
  }

  async function handleWait(wait: Parked, kind: TurnWait): Promise<PromptResult | undefined> {
    if (kind === 'callback' || kind === 'model') {
      context.view.line({ note: NOTES[kind], style: 'dim' })
      return 'elsewhere'
    }
    const { signal } = wait.cancellation
    // Retries without limit, since the turn is still parked when the connection is back.
    const options = { signal, retryFor: Number.POSITIVE_INFINITY }
    const turn = await context.remote.client.outcome(wait.turnId, options)
    signal.throwIfAborted()
    return turn.needs ? promptForNeed(context, turn, turn.needs, signal) : undefined
  }

  function park(turnId: string, kind: TurnWait): void {
    close()
    const wait: Parked = { turnId, cancellation: new AbortController() }
    parked = wait
    handleWait(wait, kind).then(
      (state) => {
        wait.state = state
        onChange()
      },
      (error) => wait.cancellation.signal.aborted || onLost(error),
    )
  }

  return {
    park,
    close,
    state: () => parked?.state,
    observe(event) {
      if (event.type === 'connection.requested') awaitedSources.set(event.data.actionId, event.data.source)
      if (event.type === 'connection.closed') awaitedSources.delete(event.data.actionId)
      if (event.type === 'turn.waiting' && event.turnId) park(event.turnId, event.data.for)
      else if (event.turnId !== parked?.turnId) return
      else if (UNPARKING_EVENTS.includes(event.type)) close()
      // The turn may stay parked on another approval, and no event would say so.
      else if (event.type === 'approval.closed') park(parked.turnId, 'approval')
      // So it may on another connection. The calls that wait for one source are closed one by one, so the last counts.
      else if (
        event.type === 'connection.closed' &&
        ![...awaitedSources.values()].includes(event.data.source)
      )
        park(parked.turnId, 'connection')
    },
  }
}
