/** Writes to a client at the client's pace, and gives up on one that has stopped reading. */
import { Data, Effect } from 'effect'

/** The client has gone, or is too slow to keep. */
export class Hangup extends Data.TaggedError('Hangup')<{ tooSlow: boolean }> {}

/** Up to this much may lie unsent before the writer waits. */
const HIGH_WATER_BYTES = 65_536
/**
 * Many writers can share one connection, and each may have a message pending. This limit is for all of them
 * together.
 */
const MAX_UNSENT_BYTES = 64_000_000
const STALL_TIMEOUT_MS = 5000
/** The slowest connection that is tolerated. Unsent data gets the time that it needs at this speed. */
const SLOWEST_BYTES_PER_MS = 100

export interface ClientConnection {
  write(text: string, flushed: (error?: Error | null) => void): void
  unsentBytes(): number
}

export type ClientWriter = (text: string) => Effect.Effect<void, Hangup>

export function createClientWriter(connection: ClientConnection): ClientWriter {
  return (text) =>
    Effect.callback((resume) => {
      if (connection.unsentBytes() > MAX_UNSENT_BYTES) return resume(new Hangup({ tooSlow: true }))
      let stallTimer: NodeJS.Timeout | undefined
      connection.write(text, (error) => {
        clearTimeout(stallTimer)
        resume(error ? new Hangup({ tooSlow: false }) : Effect.void)
      })
      if (connection.unsentBytes() <= HIGH_WATER_BYTES) return resume(Effect.void)
      stallTimer = setTimeout(
        () => resume(new Hangup({ tooSlow: true })),
        STALL_TIMEOUT_MS + connection.unsentBytes() / SLOWEST_BYTES_PER_MS,
      )
      return Effect.sync(() => clearTimeout(stallTimer))
    })
}
