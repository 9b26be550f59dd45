/** Wraps a provider that an application wrote: validates its events, and turns what it throws into a `ModelError`. */
import {
  FinishReason,
  type ModelEvent,
  notGivenInCode,
  type Provider,
  SetupError,
  ToolCall,
  Usage,
} from '@turnkeep/contracts'
import { z } from 'zod'
import { fromHttpFailure } from '../../http-errors.ts'
import { ModelError } from '../../model-error.ts'
import { quoterOf } from '../../provider-words.ts'

const Event: z.ZodType<ModelEvent> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('progress'), length: z.int().min(0) }),
  z.object({ type: z.literal('toolCall'), call: ToolCall }),
  z.object({ type: z.literal('replay'), replay: z.json().refine((value) => value !== null) }),
  z.object({ type: z.literal('usage'), usage: Usage }),
  z.object({ type: z.literal('finish'), reason: FinishReason }),
])

/** The shape of the errors that the vendors' SDKs throw. */
const HttpError = z.object({ status: z.int(), headers: z.instanceof(Headers).optional().catch(undefined) })

function parseEvent(event: unknown): ModelEvent {
  const { data, error } = Event.safeParse(event)
  if (data) return data
  const [{ path = [], message = '' } = {}] = error.issues
  const diagnosis = `The provider gave what is no event (${[...path, message].join(': ')}).`
  throw new ModelError({ code: 'model_unavailable', diagnosis, retryable: false })
}

function toModelError(error: unknown): ModelError {
  if (error instanceof ModelError) return error
  const { data } = HttpError.safeParse(error)
  if (data) return fromHttpFailure({ status: data.status, headers: data.headers, wording: String(error) })
  const { name = typeof error, stack = '', message = '' } = error instanceof Error ? error : {}
  const place = /^ {4}(at .*)$/m.exec(stack.replace(message, ''))?.[1]
  const diagnosis = `The provider threw ${[name, place].join(' ').trim()}.`
  return new ModelError({ code: 'model_unavailable', diagnosis, quote: quoterOf(message), retryable: true })
}

export function wrapCodeProvider(name: string, given: Provider | undefined): Provider {
  if (given === undefined) throw notGivenInCode('providers', name)
  if (typeof given?.stream !== 'function')
    throw new SetupError(`providers.${name}: This must be an object with the method "stream".`)
  return {
    async *stream(request, signal) {
      try {
        // A stream that ends without throwing is complete, even if it sent no `finish`.
        let isFinished = false
        for await (const each of given.stream(request, signal)) {
          const event = parseEvent(each)
          isFinished ||= event.type === 'finish'
          yield event
        }
        if (!isFinished) yield { type: 'finish', reason: 'stop' }
      } catch (error) {
        throw toModelError(error)
      }
    },
  }
}
