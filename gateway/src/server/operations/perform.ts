/** What every call of an operation passes, whichever way it came. */
import { type Input, type OperationName, type Output, operations, type Role } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { z } from 'zod'
import { type Caller, checkWorkspace } from '../../access/caller.ts'
import { Refusal, refuse, unavailable } from '../../access/refusal.ts'
import type { Api } from '../../core/api/handler.ts'
import { checkInput } from '../../core/api/input.ts'
import { RateLimit } from '../../core/api/rate-limit.ts'
import type { StoreError } from '../../core/database/store.ts'
import { Self } from '../../core/node/node.ts'
import { handlers } from '../features.ts'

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

/** `readInput` runs only for a caller who is permitted, so nobody else makes the server read a body. */
export function perform<N extends OperationName>(
  caller: Caller,
  name: N,
  readInput: Api<unknown>,
): Api<Output<N>> {
  return Effect.gen(function* () {
    yield* permitRequest(caller, operations[name].roles)
    // The compiler does not follow a generic name through the table to its schema.
    const schema = operations[name].input as z.ZodType as z.ZodType<Input<N> & { workspace?: string }>
    const input = yield* checkInput(schema, yield* readInput)
    if (input.workspace !== undefined) yield* checkWorkspace(caller, (yield* Self).config, input.workspace)
    return yield* handlers[name](caller, input)
  })
}

const broke = Effect.suspend(() =>
  refuse('internal', 'Something went wrong inside Turnkeep. The server’s log has the cause.'),
)

/** Leaves only failures that are fit to be shown. */
export function failAsRefusal<A, R>(work: Effect.Effect<A, StoreError, R>): Effect.Effect<A, Refusal, R> {
  return work.pipe(
    Effect.mapError((error) =>
      error instanceof Refusal ? error : unavailable('The database is away or busy.'),
    ),
    Effect.catchDefect((defect) => Effect.andThen(Effect.logError('A request failed', defect), broke)),
  )
}
