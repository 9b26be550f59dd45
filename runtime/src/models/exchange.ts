import type { ModelEvent, ModelRequest, Provider } from '@turnkeep/contracts'
import { fromBrokenConnection } from './http-errors.ts'
import { ModelError } from './model-error.ts'

export interface Exchange<Body> {
  toBody(request: ModelRequest): Body
  send(body: Body, signal: AbortSignal): Promise<AsyncIterable<unknown>>
  read(stream: AsyncIterable<unknown>): AsyncIterable<ModelEvent>
  /** Undefined for an error that is not the provider's answer. */
  refusal(error: unknown): ModelError | undefined
}

/** A provider whose stream ends with a finish or a `ModelError`, and leaves no connection open. */
export function providerOf<Body>({ toBody, send, read, refusal }: Exchange<Body>): Provider {
  return {
    async *stream(request, signal) {
      const body = toBody(request)
      // Not AbortSignal.any: Node keeps such a signal for as long as an SDK leaves its listener on it.
      const connection = new AbortController()
      const hangUp = (): void => connection.abort()
      signal.addEventListener('abort', hangUp)
      let finished = false
      try {
        signal.throwIfAborted()
        for await (const event of read(await send(body, connection.signal))) {
          finished = event.type === 'finish'
          yield event
        }
      } catch (error) {
        throw error instanceof ModelError ? error : (refusal(error) ?? fromBrokenConnection(error))
      } finally {
        signal.removeEventListener('abort', hangUp)
        if (!finished) hangUp()
      }
      // No SDK reports a stream that stops early.
      if (finished) return
      const diagnosis = 'The stream ended with no finish.'
      throw new ModelError({ code: 'model_unavailable', diagnosis, retryable: true })
    },
  }
}
