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
import { Effect } from 'effect'
import type { Draft } from '../host.ts'
import { ModelError } from './model-error.ts'
import type { Model } from './models.ts'

/** Characters of text, reasoning and arguments in one response. No model's own limit comes near it. */
const MAX_OUTPUT_CHARS = 4_000_000

/** What a request has used so far. It is kept outside the request, so that a failed one can still be paid for. */
export interface UsageMeter {
  /** The provider has begun to answer. */
  started: boolean
  characters: number
  usage?: Usage
}

export type Answer = Omit<ModelResponse, 'model'>

async function collect(
  events: AsyncIterable<ModelEvent>,
  draft: Draft,
  onEvent: (event: ModelEvent) => void,
): Promise<Answer> {
  let text = ''
  let hiddenChars = 0
  let finish: FinishReason | undefined
  let replay: Answer['replay']
  let usage: Usage | undefined
  const toolCalls: ToolCall[] = []
  for await (const event of events) {
    onEvent(event)
    if (event.type === 'text') {
      text += event.text
      draft.write(event.text)
    } else if (event.type === 'progress') hiddenChars += event.length
    else if (event.type === 'toolCall') toolCalls.push(event.call)
    else if (event.type === 'replay') replay = event.replay
    else if (event.type === 'usage') usage = event.usage
    else finish = event.reason
    if (text.length + hiddenChars > MAX_OUTPUT_CHARS) {
      const diagnosis = `The response passed ${MAX_OUTPUT_CHARS} characters.`
      throw new ModelError({ code: 'model_overrun', diagnosis, retryable: false })
    }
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
  return { text, toolCalls, finish, ...(usage && { usage }), replay }
}

const failOnSilence = Effect.fnUntraced(function* (timeout: number, lastEventAt: () => number) {
  while (performance.now() < lastEventAt() + timeout)
    yield* Effect.sleep(lastEventAt() + timeout - performance.now())
  const diagnosis = `Nothing came for ${formatDuration(timeout)}.`
  return yield* new ModelError({ code: 'model_timeout', diagnosis, retryable: true })
})

/** Fails when the model has sent nothing for the provider's time-out. The total time has no limit here. */
export function request(
  model: Model,
  input: ModelRequest,
  draft: Draft,
  meter: UsageMeter,
): Effect.Effect<Answer, ModelError> {
  let lastEventAt = performance.now()
  const recordEvent = (event: ModelEvent): void => {
    meter.started = true
    if (event.type === 'usage') meter.usage = event.usage
    if (event.type === 'text') meter.characters += event.text.length
    if (event.type === 'progress') meter.characters += event.length
    lastEventAt = performance.now()
  }
  const answer = Effect.tryPromise({
    try: (signal) => collect(model.provider.stream(input, signal), draft, recordEvent),
    catch: (error) => error,
  }).pipe(Effect.catch((error) => (error instanceof ModelError ? Effect.fail(error) : Effect.die(error))))
  const silence = failOnSilence(model.config.timeout, () => lastEventAt)
  return Effect.raceFirst(answer, silence).pipe(Effect.ensuring(Effect.sync(draft.end)))
}
