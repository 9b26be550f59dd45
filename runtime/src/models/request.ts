/** One request to a model, with its time-out and its bounds. The SDKs have neither. */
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
const LONGEST_OUTPUT = 4_000_000

/** Of a request that is under way: what it has cost so far, as far as anyone knows. */
export interface Meter {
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
  let unseen = 0
  let finish: FinishReason | undefined
  let replay: Answer['replay']
  let usage: Usage | undefined
  const toolCalls: ToolCall[] = []
  for await (const event of events) {
    onEvent(event)
    if (event.type === 'text') {
      text += event.text
      draft.write(event.text)
    } else if (event.type === 'progress') unseen += event.length
    else if (event.type === 'toolCall') toolCalls.push(event.call)
    else if (event.type === 'replay') replay = event.replay
    else if (event.type === 'usage') usage = event.usage
    else finish = event.reason
    if (text.length + unseen > LONGEST_OUTPUT) {
      const diagnosis = `The response passed ${LONGEST_OUTPUT} characters.`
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

const untilSilent = Effect.fnUntraced(function* (timeout: number, heardAt: () => number) {
  while (performance.now() < heardAt() + timeout) yield* Effect.sleep(heardAt() + timeout - performance.now())
  const diagnosis = `Nothing came for ${formatDuration(timeout)}.`
  return yield* new ModelError({ code: 'model_timeout', diagnosis, retryable: true })
})

/** One request. It fails when the model has been silent for the provider's time-out, however long it has run. */
export function request(
  model: Model,
  input: ModelRequest,
  draft: Draft,
  meter: Meter,
): Effect.Effect<Answer, ModelError> {
  let heardAt = performance.now()
  const heard = (event: ModelEvent): void => {
    meter.started = true
    if (event.type === 'usage') meter.usage = event.usage
    if (event.type === 'text') meter.characters += event.text.length
    if (event.type === 'progress') meter.characters += event.length
    heardAt = performance.now()
  }
  const answer = Effect.tryPromise({
    try: (signal) => collect(model.provider.stream(input, signal), draft, heard),
    catch: (error) => error,
  }).pipe(Effect.catch((error) => (error instanceof ModelError ? Effect.fail(error) : Effect.die(error))))
  const silence = untilSilent(model.config.timeout, () => heardAt)
  return Effect.raceFirst(answer, silence).pipe(Effect.ensuring(Effect.sync(draft.end)))
}
