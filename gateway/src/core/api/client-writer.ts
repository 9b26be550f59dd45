/** Writes to a client at the client's pace, and gives up on one that has stopped reading. */
import { Data, Effect } from 'effect'

/** The client has gone, or is too slow to keep. */
export class Hangup extends Data.TaggedError('Hangup')<{ tooSlow: boolean }> {}

/** Up to this much may lie unsent before the writer waits. */
const HIGH_WATER_BYTES = 65_536
/** Many writers can share a wire, each with a message in hand. This bounds them together. */
const MAX_UNSENT_BYTES = 64_000_000
const PATIENCE_MS = 5000
/** What lies unsent gets the time that it needs on a poor connection. */
const SLOWEST_BYTES_PER_MS = 100

export interface Wire {
  write(text: string, flushed: (error?: Error | null) => void): void
  unsentBytes(): number
}

export type ClientWriter = (text: string) => Effect.Effect<void, Hangup>

export function createClientWriter(wire: Wire): ClientWriter {
  return (text) =>
    Effect.callback((resume) => {
      if (wire.unsentBytes() > MAX_UNSENT_BYTES) return resume(new Hangup({ tooSlow: true }))
      let patience: NodeJS.Timeout | undefined
      wire.write(text, (error) => {
        clearTimeout(patience)
        resume(error ? new Hangup({ tooSlow: false }) : Effect.void)
      })
      if (wire.unsentBytes() <= HIGH_WATER_BYTES) return resume(Effect.void)
      patience = setTimeout(
        () => resume(new Hangup({ tooSlow: true })),
        PATIENCE_MS + wire.unsentBytes() / SLOWEST_BYTES_PER_MS,
      )
      return Effect.sync(() => clearTimeout(patience))
    })
}
