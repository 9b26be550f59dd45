/**
 * A node that accepts a message, and could run its turn at once, claims the turn in intake's own commit. The turn then
 * never enters the queue. From there on it is like any claimed turn.
 */
import type { ConversationState, TurnRow } from '@turnkeep/db'
import { Context, Layer } from 'effect'

/** One of the node's slots, which is kept for a turn while its intake commits. Call exactly one of its methods. */
export interface KeptSlot {
  nodeId: string
  /** `state` has the claimed turn as its first open one, and `text` is that turn's message. */
  start(state: ConversationState, text: string): void
  /** The claim was not made, or nobody knows whether it was. */
  giveBack(): void
}

export type TurnToClaim = Pick<TurnRow, 'id' | 'workspaceId' | 'lane'>

/** Where intake finds the node's dispatcher. A node that runs no turns has no slot to keep. */
export class FreeSlots extends Context.Service<
  FreeSlots,
  { keep(turn: TurnToClaim): KeptSlot | undefined }
>()('turnkeep/FreeSlots') {
  static readonly layer: Layer.Layer<FreeSlots> = Layer.sync(FreeSlots, () => ({ keep: () => undefined }))
}

/** What intake needs in order to claim the turn that it makes. */
export interface EarlyClaim {
  /** The id to give that turn. */
  turnId: string
  /** Keeps a slot for it, and gives the node's id. Undefined if the turn must go through the queue. */
  keepSlot(): string | undefined
}
