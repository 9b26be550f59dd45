/** JSON-RPC 2.0, independent of the transport. */
import type { ProblemCode } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { z } from 'zod'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { checkInput, parseJson } from '../../core/api/input.ts'

const MAX_BATCH_CALLS = 100

const Id = z.union([z.string().max(256), z.number(), z.null()])

const Call = z.object({
  jsonrpc: z.literal('2.0'),
  id: Id.optional(),
  method: z.string(),
  params: z.unknown().optional(),
})

const standardCodes: Partial<Record<ProblemCode, number>> = {
  invalid_json: -32700,
  method_not_allowed: -32601,
  invalid_request: -32602,
  internal: -32603,
}
const INVALID_CALL = -32600
const REFUSED = -32000

function failure(
  id: z.infer<typeof Id>,
  refusal: Refusal,
  code = standardCodes[refusal.code] ?? REFUSED,
): object {
  return { jsonrpc: '2.0', id, error: { code, message: refusal.detail, data: refusal.toProblem() } }
}

export type Invoke<R> = (method: string, params: unknown) => Effect.Effect<unknown, Refusal, R>

function answerCall<R>(raw: unknown, invoke: Invoke<R>): Effect.Effect<object | undefined, never, R> {
  return Effect.matchEffect(checkInput(Call, raw), {
    onFailure: (refusal) =>
      Effect.succeed(failure(z.object({ id: Id }).safeParse(raw).data?.id ?? null, refusal, INVALID_CALL)),
    onSuccess: ({ id, method, params }) =>
      Effect.match(invoke(method, params ?? {}), {
        onFailure: (refusal) => (id === undefined ? undefined : failure(id, refusal)),
        onSuccess: (result) => (id === undefined ? undefined : { jsonrpc: '2.0', id, result }),
      }),
  })
}

/**
 * The answer to a frame, or undefined if it held only notifications. A batch's calls start in order
 * and at once, so that a later frame cannot overtake them.
 */
export function answerFrame<R>(
  frame: Uint8Array,
  invoke: Invoke<R>,
): Effect.Effect<object | undefined, never, R> {
  return Effect.gen(function* () {
    const parsed = yield* parseJson(frame)
    if (!Array.isArray(parsed)) return yield* answerCall(parsed, invoke)
    if (parsed.length === 0 || parsed.length > MAX_BATCH_CALLS) {
      return failure(
        null,
        refuse('invalid_request', `A batch holds 1 to ${MAX_BATCH_CALLS} calls.`),
        INVALID_CALL,
      )
    }
    const all = yield* Effect.forEach(parsed, (raw) => answerCall(raw, invoke), { concurrency: 'unbounded' })
    const answers = all.filter(Boolean)
    return answers.length > 0 ? answers : undefined
  }).pipe(Effect.catch((refusal) => Effect.succeed(failure(null, refusal))))
}
