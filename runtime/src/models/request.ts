/** One request to a model, with a time-out for silence and a limit on output. The SDKs have neither. */
import {
  type FinishReason,
  formatDuration,
  type ModelEvent,
  type ModelRequest,
  type ModelResponse,
  type ToolCall,
  type Usage,
} from '@turnkeep/contracts'
import { Effect, Exit } from 'effect'
import type { Draft } from '../host.ts'
import { createPacer, MAX_EVENTS, MAX_OUTPUT_BYTES, overrun, PartCounter } from './limits.ts'
import { ModelError } from './model-error.ts'
import type { Model } from './models.ts'

/** What a request has used so far. It is kept outside the request, so that one which is cut off can be paid for. */
export interface UsageMeter {
  /** The provider has begun to answer. */
  started: boolean
  /** The stream has come to its finish, so `usage` is final. */
  finished: boolean
  /** Bytes of the text. */
  textBytes: number
  /** Characters of reasoning and of the calls that were streamed in pieces. */
  progressChars: number
  /** Characters of the whole calls. An application's provider may give a call with no pieces before it. */
  callChars: number
  usage?: Usage
}

export function createMeter(): UsageMeter {
  return { started: false, finished: false, textBytes: 0, progressChars: 0, callChars: 0 }
}

/** The size of all that the model has written, in bytes where those are known. */
export function outputSizeOf({ textBytes, progressChars, callChars }: UsageMeter): number {
  return textBytes + Math.max(progressChars, callChars)
}

function measure(meter: UsageMeter, event: ModelEvent): void {
  meter.started = true
  if (event.type === 'text') meter.textBytes += Buffer.byteLength(event.text)
  else if (event.type === 'progress') meter.progressChars += event.length
  else if (event.type === 'toolCall') meter.callChars += event.call.name.length + event.call.arguments.length
  else if (event.type === 'usage') meter.usage = event.usage
  else if (event.type === 'finish') meter.finished = true
}

export type Answer = Omit<ModelResponse, 'model'>

async function collect(
  events: AsyncIterable<ModelEvent>,
  draft: Draft,
  meter: UsageMeter,
  onEvent: () => void,
  isTrial: boolean,
): Promise<Answer> {
  let text = ''
  let eventCount = 0
  let finish: FinishReason | undefined
  let replay: Answer['replay']
  const toolCalls: ToolCall[] = []
  const [kept, pace] = [new PartCounter(), createPacer()]
  for await (const event of events) {
    onEvent()
    measure(meter, event)
    if (isTrial && outputSizeOf(meter) > 0) return { text: '', toolCalls: [], finish: 'stop' }
    if (outputSizeOf(meter) > MAX_OUTPUT_BYTES)
      throw overrun(MAX_OUTPUT_BYTES, 'bytes of text, reasoning and arguments')
    // An adapter may make two events of one in its stream: a piece of the answer, and the usage so far.
    if (++eventCount > MAX_EVENTS * 2) throw overrun(MAX_EVENTS, 'events')
    if (event.type === 'text') {
      text += event.text
      draft.write(event.text)
    } else if (event.type === 'toolCall') {
      kept.addPart(event.call)
      toolCalls.push(event.call)
    } else if (event.type === 'replay') {
      kept.addChars(JSON.stringify(event.replay).length)
      replay = event.replay
    } else if (event.type === 'finish') finish = event.reason
    await pace()
  }
  if (finish === undefined) {
    throw new ModelError({
      code: 'model_unavailable',
      diagnosis: 'The stream ended with no finish.',
      retryable: true,
    })
  }
  if (finish === 'refused') {
    throw new ModelError({ code: 'model_refused', diagnosis: 'A content filter ended it.', retryable: false })
  }
  if (text.trim() === '' && toolCalls.length === 0) {
    const diagnosis = `The response had no text, and its finish was "${finish}".`
    throw new ModelError({ code: 'model_empty', diagnosis, retryable: finish === 'stop' })
  }
  return { text, toolCalls, finish, ...(meter.usage && { usage: meter.usage }), replay }
}

function silenceError(timeout: number): ModelError {
  const diagnosis = `Nothing came for ${formatDuration(timeout)}.`
  return new ModelError({ code: 'model_timeout', diagnosis, retryable: true })
}

/**
 * Fails when the model has sent nothing for the provider's time-out. The total time has no limit here. It ends at once
 * on a time-out or an interruption, even if the provider ignores its signal. A trial ends at its first output.
 */
export function request(
  { provider, secrets, config: { timeout } }: Model,
  input: ModelRequest,
  draft: Draft,
  meter: UsageMeter,
  isTrial = false,
): Effect.Effect<Answer, ModelError> {
  function withWords({ quote, ...error }: ModelError): ModelError {
    return new ModelError({ ...error, diagnosis: error.diagnosis + (quote?.(secrets, input.messages) ?? '') })
  }
  return Effect.suspend(() => {
    const connection = new AbortController()
    let silence: NodeJS.Timeout | undefined
    const answer = Effect.callback<Answer, ModelError>((resume) => {
      silence = setTimeout(() => resume(Effect.fail(silenceError(timeout))), timeout)
      collect(
        provider.stream(input, connection.signal),
        draft,
        meter,
        () => silence?.refresh(),
        isTrial,
      ).then(
        (whole) => resume(Effect.succeed(whole)),
        (error) =>
          resume(error instanceof ModelError ? Effect.suspend(() => withWords(error)) : Effect.die(error)),
      )
    })
    return Effect.onExit(answer, (exit) =>
      Effect.sync(() => {
        clearTimeout(silence)
        silence = undefined
        if (Exit.isFailure(exit) || isTrial) connection.abort()
        draft.end()
      }),
    )
  })
}
