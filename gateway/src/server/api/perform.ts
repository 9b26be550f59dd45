/** What every call of an operation passes, whichever way it came. */
import { type Input, type OperationName, type Output, operations } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { z } from 'zod'
import { type Caller, checkWorkspace } from '../../access/caller.ts'
import type { Api } from '../../core/api/handler.ts'
import { permitRequest } from '../../core/api/handler.ts'
import { checkInput } from '../../core/api/input.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { handlers } from '../features.ts'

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
    if (input.workspace !== undefined)
      yield* checkWorkspace(caller, (yield* ActiveConfig).config, input.workspace)
    return yield* handlers[name](caller, input)
  })
}
