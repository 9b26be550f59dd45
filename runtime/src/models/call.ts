/** The one place where a model call is timed out and retried. The SDKs do neither. */
import {
  type FinishReason,
  formatDuration,
  type ModelResponse,
  type ToolCall,
  type Usage,
} from '@turnkeep/contracts'
import { Duration, Effect, Schedule } from 'effect'
import type { Draft, ModelStep, TurnHost, TurnLost } from '../host.ts'
import { ModelError, type ModelEvent, type ModelRequest } from './model.ts'
import { type Model, Models } from './models.ts'

/** Characters of text, reasoning and arguments in one response. No model's own limit comes near it. */
const LONGEST_OUTPUT = 4_000_000
/** A provider that asks for a longer pause is not waited for. */
const LONGEST_RETRY_AFTER_MS = 60_000

type Answer = Omit<ModelResponse, 'model'>

async function collect(
  events: AsyncIterable<ModelEvent>,
  draft: Draft,
  onEvent: () => void,
): Promise<Answer> {
  let text = ''
  let unseen = 0
  let finish: FinishReason | undefined
  let replay: Answer['replay']
  let usage: Usage | undefined
  const toolCalls: ToolCall[] = []
  for await (const event of events) {
    onEvent()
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

/** One request. It fails when the model has been silent for the provider's time-out, however long it has run. */
function request(model: Model, input: ModelRequest, draft: Draft): Effect.Effect<Answer, ModelError> {
  const { timeout } = model.config
  let heardAt = performance.now()
  const heard = (): void => {
    heardAt = performance.now()
  }
  const answer = Effect.tryPromise({
    try: (signal) => collect(model.provider.stream(input, signal), draft, heard),
    catch: (error) => error,
  }).pipe(Effect.catch((error) => (error instanceof ModelError ? Effect.fail(error) : Effect.die(error))))
  const silence = Effect.gen(function* () {
    while (performance.now() < heardAt + timeout) yield* Effect.sleep(heardAt + timeout - performance.now())
    const diagnosis = `Nothing came for ${formatDuration(timeout)}.`
    return yield* new ModelError({ code: 'model_timeout', diagnosis, retryable: true })
  })
  return Effect.raceFirst(answer, silence).pipe(Effect.ensuring(Effect.sync(draft.end)))
}

function retrySchedule(host: TurnHost, retries: number): Schedule.Schedule<unknown, ModelError, TurnLost> {
  return Schedule.min([Schedule.exponential('500 millis'), Schedule.spaced('20 seconds')]).pipe(
    Schedule.jittered,
    Schedule.upTo({ times: retries }),
    Schedule.setInputType<ModelError>(),
    Schedule.while(({ input }) => input.retryable && (input.retryAfterMs ?? 0) <= LONGEST_RETRY_AFTER_MS),
    Schedule.modifyDelay(({ input, duration }) =>
      Effect.succeed(Math.max(Duration.toMillis(duration), input.retryAfterMs ?? 0)),
    ),
    Schedule.tap(({ input }) =>
      host.diagnose({ code: input.code, detail: `${input.diagnosis} Trying again.` }),
    ),
  )
}

export const callModel = Effect.fnUntraced(function* (
  host: TurnHost,
  prompt: Pick<ModelRequest, 'instructions' | 'messages' | 'tools'>,
  step: number,
): Effect.fn.Return<ModelStep, ModelError | TurnLost, Models> {
  const { model: reference, maxOutputTokens, temperature } = host.turn.agent
  const model = (yield* Models).find(reference)
  const input = { ...prompt, model: model.name, maxOutputTokens, temperature }
  const answer = yield* Effect.suspend(() => request(model, input, host.openDraft(step))).pipe(
    Effect.mapError((error) => new ModelError({ ...error, diagnosis: `${reference}: ${error.diagnosis}` })),
    Effect.retry(retrySchedule(host, model.config.retries)),
  )
  return { ...answer, model: reference, step }
})
