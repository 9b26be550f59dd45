/** What the providers that use an HTTP API share: send one request, read its stream, and classify any failure. */
import type { ModelEvent, ModelRequest, Provider } from '@turnkeep/contracts'
import { eventsOf } from './event-stream.ts'
import { fromBrokenConnection } from './http-errors.ts'
import { ModelError } from './model-error.ts'

export interface Exchange<Body> {
  toBody(request: ModelRequest): Body
  /** Gives the response with its body unread, and throws if its status is an error. */
  send(body: Body, signal: AbortSignal): Promise<Response>
  /** Gives the events of a response that is not a stream of server-sent events. */
  decode?(response: Response): AsyncIterable<unknown>
  read(stream: AsyncIterable<unknown>, body: Body): AsyncIterable<ModelEvent>
  /** Classifies an SDK's error for an HTTP status. Undefined for any other, such as a broken connection. */
  toModelError?(error: unknown): ModelError | undefined
}

/**
 * A provider whose stream ends with a finish or a `ModelError`, and leaves no connection open. Each call needs a signal
 * of its own, because an SDK may leave its listener on it.
 */
export function providerOf<Body>({
  toBody,
  send,
  decode = eventsOf,
  read,
  toModelError,
}: Exchange<Body>): Provider {
  return {
    async *stream(request, signal) {
      const body = toBody(request)
      let finished = false
      try {
        signal.throwIfAborted()
        for await (const event of read(decode(await send(body, signal)), body)) {
          finished = event.type === 'finish'
          yield event
        }
      } catch (error) {
        throw error instanceof ModelError ? error : (toModelError?.(error) ?? fromBrokenConnection(error))
      }
      // No SDK reports a stream that stops early.
      if (finished) return
      const diagnosis = 'The stream ended with no finish.'
      throw new ModelError({ code: 'model_unavailable', diagnosis, retryable: true })
    },
  }
}
