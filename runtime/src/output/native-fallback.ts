/**
 * Providers refuse a native schema for reasons that no list holds: the model, the schema's size, a proxy on the way.
 * The prompt states the schema too, and the reply is checked. So a request whose schema may be why it failed is sent
 * without one, and never fails only because it had one.
 */
import { createHash } from 'node:crypto'
import type { ModelEvent, ModelRequest, Provider } from '@turnkeep/contracts'
import { ModelError } from '../models/model-error.ts'

/** How long a schema is left out after a failure. The failure may have had another cause, so not for ever. */
const LEAVE_OUT_MS = 600_000
const MAX_REMEMBERED = 1000

const keyOf = ({ model, tools, outputSchema }: ModelRequest): string =>
  createHash('sha256')
    .update(JSON.stringify([model, tools.length > 0, outputSchema]))
    .digest('base64')

/** llama.cpp and vLLM answer some schemas with a 500. A server that names a delay is merely busy. */
const mayBeCausedBySchema = (error: unknown): boolean =>
  error instanceof ModelError &&
  error.retryAfterMs === undefined &&
  ['model_rejected', 'model_unavailable', 'model_empty'].includes(error.code)

export function withSchemaFallback(provider: Provider): Provider {
  const failedAt = new Map<string, number>()

  function rememberFailure(key: string): void {
    failedAt.delete(key)
    failedAt.set(key, performance.now())
    const [oldest = ''] = failedAt.keys()
    if (failedAt.size > MAX_REMEMBERED) failedAt.delete(oldest)
  }

  async function* streamWithSchema(request: ModelRequest, signal: AbortSignal): AsyncGenerator<ModelEvent> {
    const key = keyOf(request)
    const withoutSchema = { ...request, outputSchema: undefined }
    if (performance.now() - (failedAt.get(key) ?? Number.NEGATIVE_INFINITY) < LEAVE_OUT_MS)
      return yield* provider.stream(withoutSchema, signal)

    let hasStarted = false
    let hasAnswer = false
    try {
      for await (const event of provider.stream(request, signal)) {
        hasStarted = true
        hasAnswer ||= event.type === 'toolCall' || (event.type === 'text' && event.text.trim() !== '')
        // Under a grammar, some models write nothing, or blanks up to their limit.
        if (event.type === 'finish' && (!hasAnswer || event.reason === 'length')) rememberFailure(key)
        yield event
      }
      return
    } catch (error) {
      if (!mayBeCausedBySchema(error)) throw error
      // The caller's own retry then goes without the schema. An abort may be the time-out of a slow grammar.
      if (hasStarted || signal.aborted) {
        rememberFailure(key)
        throw error
      }
    }
    yield* provider.stream(withoutSchema, signal)
    rememberFailure(key)
  }

  return {
    stream: (request, signal) =>
      request.outputSchema ? streamWithSchema(request, signal) : provider.stream(request, signal),
  }
}
