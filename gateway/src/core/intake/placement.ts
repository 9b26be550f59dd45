/** The queue modes: where a message goes among a conversation's open turns. */
import { type Envelope, haveSameRights, mayControl, type QueueMode } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'

export type Arrival = Pick<Envelope, 'sender' | 'route' | 'lane'> & { mode: QueueMode; bytes: number }

export interface Placement {
  /** The waiting turn that it becomes part of, if it gets none of its own. */
  joins: TurnRow | undefined
  /** The live turn that it cancels. */
  interrupts: TurnRow | undefined
}

type Origin = Pick<TurnRow, 'principal' | 'route' | 'lane'>

function mayShareTurn(a: Origin, b: Origin): boolean {
  const sameRoute = a.route.surface === b.route.surface && a.route.address === b.route.address
  return sameRoute && a.lane === b.lane && haveSameRights(a.principal, b.principal)
}

/** Only the last turn can be joined, or the message would overtake others. Its input stays within `mostBytes`. */
export function place(arrival: Arrival, open: readonly TurnRow[], mostBytes: number): Placement {
  const { mode, sender } = arrival
  const [first, last] = [open[0], open.at(-1)]
  const canJoin =
    mode !== 'followup' &&
    last?.attempt === 0 &&
    last.mode === mode &&
    last.inputBytes + arrival.bytes <= mostBytes &&
    mayShareTurn(last, { ...arrival, principal: sender })
  const canInterrupt =
    mode === 'interrupt' && first && first.attempt > 0 && mayControl(sender, first.principal)
  return { joins: canJoin ? last : undefined, interrupts: canInterrupt ? first : undefined }
}

/** The waiting turns whose messages the running turn takes in at its next step. */
export function steering(running: TurnRow, open: readonly TurnRow[]): TurnRow[] {
  // Their senders did not ask for JSON.
  if (running.outputSchema) return []
  return open.filter((turn) => turn.mode === 'steer' && turn.attempt === 0 && mayShareTurn(turn, running))
}
