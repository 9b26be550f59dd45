/** What a feature needs in order to answer an operation of the API, over HTTP and WebSocket alike. */
import type { Input, OperationName, Output, Role } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { Refusal, refuse, unavailable } from '../../access/refusal.ts'
import type { GatewayTools } from '../actions/gateway-tool.ts'
import type { StoreError } from '../database/store.ts'
import type { TranscriptWatch } from '../feed/transcript-watch.ts'
import type { Intake } from '../intake/intake.ts'
import type { NodeServices } from '../node/node.ts'
import { NodeStatus } from '../node/node.ts'
import { RateLimit } from './rate-limit.ts'
import { RevocationWatch } from './revocation-watch.ts'

export type ApiServices = NodeServices | GatewayTools | Intake | TranscriptWatch | RevocationWatch | RateLimit
export type Api<A, R = never> = Effect.Effect<A, StoreError, ApiServices | R>

/** A handler gets a caller whose role may use the operation, and an input that has been checked. */
export type Handlers<N extends OperationName> = {
  [K in N]: (caller: Caller, input: Input<K>) => Api<Output<K>>
}

/** Charges the caller's rate limit and checks its role. */
export const permitRequest = Effect.fnUntraced(function* (
  caller: Caller,
  roles: readonly Role[],
): Effect.fn.Return<void, Refusal, RateLimit> {
  yield* (yield* RateLimit).spend(caller)
  const { role } = caller.principal
  if (!roles.includes(role)) {
    return yield* refuse(
      'forbidden',
      `This needs the role ${roles.join(' or ')}, and the token's is ${role}.`,
    )
  }
})

const internalError = Effect.suspend(() =>
  refuse('internal', 'Something went wrong inside Turnkeep. The server’s log has the cause.'),
)

/** Turns every failure into a refusal that is fit to be shown to the caller, and logs a defect. */
export function failAsRefusal<A, R>(work: Effect.Effect<A, StoreError, R>): Effect.Effect<A, Refusal, R> {
  return work.pipe(
    Effect.mapError((error) =>
      error instanceof Refusal
        ? error
        : unavailable(error.isDiskFull ? 'The database’s disk is full.' : 'The database is away or busy.'),
    ),
    Effect.catchDefect((defect) =>
      Effect.andThen(Effect.logError('A request failed', defect), internalError),
    ),
  )
}

/** Runs long work, such as a stream, until the caller's token or session ends or the node stops. */
export function whileAuthorized<A, E, R>(
  caller: Caller,
  work: Effect.Effect<A, E, R>,
): Effect.Effect<A, E | Refusal, R | RevocationWatch | NodeStatus> {
  const tokenLost = RevocationWatch.use((standing) => standing.untilLost(caller))
  const stopping = NodeStatus.use((status) =>
    Effect.flatMap(status.stopping.await, () => unavailable('This node is stopping.')),
  )
  return Effect.raceFirst(work, Effect.raceFirst(tokenLost, stopping))
}
