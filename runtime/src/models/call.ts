/** The one place where a model call is paid for, retried, handed to a fallback or put off. */
import {
  BYTES_PER_TOKEN,
  type ContextReport,
  type FileKind,
  type ModelRequest,
  modelFacts,
  type Usage,
} from '@turnkeep/contracts'
import { Data, Duration, Effect, Schedule } from 'effect'
import { contextSharesOf, sum } from '../context/tokens.ts'
import type { CallPlan, Draft, ModelStep, OverBudget, TurnHost, TurnLost } from '../host.ts'
import { Observer } from '../observer.ts'
import { Breakers } from './breakers.ts'
import { ModelError, type ModelErrorCode } from './model-error.ts'
import { Models } from './models.ts'
import { type Meter, request } from './request.ts'

/** A longer pause is spent parked, without a process. */
const LONGEST_SLEEP_MS = 10_000
const LONGEST_PAUSE_MS = 3_600_000
const MAX_PAUSES = 5

/** These say that a model is not to be had. Any other failure is about the request, and marks nothing as down. */
const OUTAGES: readonly ModelErrorCode[] = [
  'model_rate_limited',
  'model_timeout',
  'model_unauthorized',
  'model_unavailable',
]

/** The provider asked for a long pause. */
export class Paused extends Data.TaggedError('Paused')<{ ms: number }> {}

type RoundFailure = ModelError | OverBudget | TurnLost
export type CallFailure = RoundFailure | Paused
export type ModelServices = Models | Breakers

export interface ModelDescription {
  reference: string
  accepts: readonly FileKind[]
}

export interface Prepared {
  request: Omit<ModelRequest, 'model'>
  report: ContextReport
}

export interface Job extends Pick<CallPlan, 'purpose'> {
  /** Its text is streamed to subscribers as this step's. */
  step?: number
  /** Stored with the first request. */
  added?: Pick<CallPlan, 'context' | 'evidence'> | undefined
  prepare(model: ModelDescription): Effect.Effect<Prepared>
}

type Response = Omit<ModelStep, 'step'>

const UNWATCHED: Draft = { write() {}, end() {} }

export function describeModel(reference: string): Effect.Effect<ModelDescription, never, Models> {
  return Models.useSync((models) => {
    const { config, name } = models.find(reference)
    return { reference, accepts: modelFacts(config, name).accepts }
  })
}

/** Some servers report no usage, or zeros. `billedInput` is 0 for a request that was turned away. */
function spentBy({ usage, characters }: Meter, billedInput: number): [Usage, 'reported' | 'estimated'] {
  // A negative count would pay a budget back, and no counter takes one.
  const counts = usage ? [usage.inputTokens, usage.outputTokens] : []
  if (usage && sum(counts) > 0 && Math.min(...counts) >= 0) return [usage, 'reported']
  return [{ inputTokens: billedInput, outputTokens: Math.ceil(characters / BYTES_PER_TOKEN) }, 'estimated']
}

const askOne = Effect.fnUntraced(function* (
  host: TurnHost,
  job: Job,
  reference: string,
): Effect.fn.Return<Response, RoundFailure, Models> {
  const model = (yield* Models).find(reference)
  const { request: input, report } = yield* job.prepare(yield* describeModel(reference))
  const inputTokens = sum(report.parts.map(({ tokens }) => tokens))
  const outputTokens = input.maxOutputTokens ?? contextSharesOf(host.turn.agent).answer
  const reservation = yield* host.reserve({
    purpose: job.purpose,
    model: reference,
    inputTokens,
    outputTokens,
    report,
    frame: { instructions: input.instructions, tools: input.tools },
    ...job.added,
  })
  job.added = undefined

  const meter: Meter = { started: false, characters: 0 }
  const draft = job.step === undefined ? UNWATCHED : host.openDraft(job.step)
  const maxOutputTokens = reservation.maxOutputTokens ?? input.maxOutputTokens
  const startedAt = performance.now()
  const result = yield* Effect.result(
    request(model, { ...input, model: model.name, maxOutputTokens }, draft, meter),
  )

  const code = result._tag === 'Failure' ? result.failure.code : undefined
  const [usage, source] = spentBy(meter, meter.started || code === 'model_timeout' ? inputTokens : 0)
  reservation.settle(usage, source)
  const seen = { outcome: code ?? 'ok', isOutage: code !== undefined && OUTAGES.includes(code), usage }
  ;(yield* Observer).modelCall({ model: reference, purpose: job.purpose, startedAt, ...seen })

  if (result._tag === 'Success')
    return { ...result.success, model: reference, epoch: report.epoch ?? undefined }
  return yield* new ModelError({ ...result.failure, diagnosis: `${reference}: ${result.failure.diagnosis}` })
})

/** How long until a failure is worth another try. */
const waitOf = (error: RoundFailure): number =>
  error._tag === 'ModelError' && error.retryable ? (error.retryAfterMs ?? 0) : Number.POSITIVE_INFINITY

/** Tries the agent's model and then its fallbacks, each once. One that is known to be down is tried only if all are. */
const askEach = Effect.fnUntraced(function* (
  host: TurnHost,
  job: Job,
): Effect.fn.Return<Response, RoundFailure, ModelServices> {
  const breakers = yield* Breakers
  const { model, fallbacks } = host.turn.agent
  const up = [model, ...fallbacks].filter((reference) => !breakers.shouldSkip(reference))
  const candidates = up.length > 0 ? up : [model, ...fallbacks]

  const outages: ModelError[] = []
  for (const reference of candidates) {
    const last = outages.at(-1)
    if (last) yield* host.diagnose({ code: last.code, detail: `${last.diagnosis} Trying ${reference}.` })
    const result = yield* Effect.result(askOne(host, job, reference))
    if (result._tag === 'Success') {
      breakers.succeeded(reference)
      return result.success
    }
    const error = result.failure
    if (error._tag !== 'ModelError' || !OUTAGES.includes(error.code)) return yield* error
    breakers.failed(reference, error.retryAfterMs)
    outages.push(error)
  }
  // The one that is soonest worth another round decides what happens next.
  return yield* outages.reduce((mildest, each) => (waitOf(each) < waitOf(mildest) ? each : mildest))
})

function retrySchedule(host: TurnHost, retries: number): Schedule.Schedule<unknown, RoundFailure, TurnLost> {
  return Schedule.min([Schedule.exponential('500 millis'), Schedule.spaced(LONGEST_SLEEP_MS)]).pipe(
    Schedule.jittered,
    Schedule.upTo({ times: retries }),
    Schedule.setInputType<RoundFailure>(),
    Schedule.while(({ input }) => waitOf(input) <= LONGEST_SLEEP_MS),
    Schedule.modifyDelay(({ input, duration }) =>
      Effect.succeed(Math.max(Duration.toMillis(duration), waitOf(input))),
    ),
    Schedule.tap(({ input }) =>
      input._tag === 'ModelError'
        ? host.diagnose({ code: input.code, detail: `${input.diagnosis} Trying again.` })
        : Effect.void,
    ),
  )
}

export const callModel = Effect.fnUntraced(function* (
  host: TurnHost,
  job: Job,
): Effect.fn.Return<Response, CallFailure, ModelServices> {
  const { retries } = (yield* Models).find(host.turn.agent.model).config
  const own = { ...job }
  return yield* Effect.suspend(() => askEach(host, own)).pipe(
    Effect.retry(retrySchedule(host, retries)),
    Effect.catchTag('ModelError', (error): Effect.Effect<never, CallFailure> => {
      const ms = waitOf(error)
      if (ms <= LONGEST_SLEEP_MS || ms > LONGEST_PAUSE_MS || host.turn.pauses >= MAX_PAUSES) return error
      return Effect.andThen(
        host.diagnose({ code: error.code, detail: `${error.diagnosis} Pausing as asked.` }),
        new Paused({ ms }),
      )
    }),
  )
})
