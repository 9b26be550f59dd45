import type { Input, List, OperationName, Output } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { type Refusal, unavailable } from '../../access/refusal.ts'
import type { Store, StoreError } from '../database/store.ts'
import type { TranscriptWatch } from '../feed/transcript-watch.ts'
import type { Hints } from '../hints/hints.ts'
import type { Intake } from '../intake/intake.ts'
import { Self } from '../node/node.ts'
import type { RateLimit } from './rate-limit.ts'
import { RevocationWatch } from './revocation-watch.ts'

export type ApiServices = Store | Hints | Self | Intake | TranscriptWatch | RevocationWatch | RateLimit

export type Api<A, R = never> = Effect.Effect<A, StoreError, ApiServices | R>

/** A handler gets a caller whose role may use the operation, and an input that has been checked. */
export type Handlers<N extends OperationName> = {
  [K in N]: (caller: Caller, input: Input<K>) => Api<Output<K>>
}

export function mapList<A, B>(view: (item: A) => B): (list: List<A>) => List<B> {
  return ({ items, next }) => ({ items: items.map(view), next })
}

/** For whatever holds a connection open: it ends when the caller's token does, or when the node stops. */
export function whileAuthorized<A, E, R>(
  caller: Caller,
  work: Effect.Effect<A, E, R>,
): Effect.Effect<A, E | Refusal, R | RevocationWatch | Self> {
  const tokenLost = RevocationWatch.use((standing) => standing.untilLost(caller))
  const stopping = Self.use((self) =>
    Effect.flatMap(self.stopping.await, () => unavailable('This node is stopping.')),
  )
  return Effect.raceFirst(work, Effect.raceFirst(tokenLost, stopping))
}
