/** The queue modes: where a new message goes among a conversation's open turns. */
import type { QueueMode } from '@turnkeep/contracts'
import { mayControl } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'
import { isSameAuthority } from '../../access/authority.ts'

type Sender = Pick<TurnRow, 'authority' | 'route' | 'lane'>

export type MessageToPlace = Sender & { mode: QueueMode; bytes: number }

export interface Placement {
  /** The queued turn that the message becomes part of, if it gets no turn of its own. */
  joins: TurnRow | undefined
  /** The live turn that the message cancels. */
  interrupts: TurnRow | undefined
}

function mayShareTurn(a: Sender, b: Sender): boolean {
  const sameRoute = a.route.surface === b.route.surface && a.route.address === b.route.address
  return sameRoute && a.lane === b.lane && isSameAuthority(a.authority, b.authority)
}

/** Only the last turn can be joined, or the message would overtake others. A turn's input stays within `maxBytes`. */
export function place(message: MessageToPlace, open: readonly TurnRow[], maxBytes: number): Placement {
  const { mode, authority } = message
  const [first, last] = [open[0], open.at(-1)]
  const canJoin =
    mode !== 'followup' &&
    last?.attempt === 0 &&
    last.mode === mode &&
    last.inputBytes + message.bytes <= maxBytes &&
    mayShareTurn(last, message)
  const canInterrupt =
    mode === 'interrupt' &&
    first &&
    first.attempt > 0 &&
    mayControl(authority.principal, first.authority.principal)
  return { joins: canJoin ? last : undefined, interrupts: canInterrupt ? first : undefined }
}

/** The queued turns whose messages the running turn takes in at its next step. */
export function steering(running: TurnRow, open: readonly TurnRow[]): TurnRow[] {
  // The running turn must reply with JSON, which the senders of those messages did not ask for.
  if (running.outputSchema) return []
  return open.filter((turn) => turn.mode === 'steer' && turn.attempt === 0 && mayShareTurn(turn, running))
}
