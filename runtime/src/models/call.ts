/** Every model call goes through here: its cost is reserved, fallbacks are tried, and failures are retried. */
import type { ContextReport, ModelRequest, TokenScale } from '@turnkeep/contracts'
import { Data, Effect, Exit, Option } from 'effect'
import { sum } from '../context/tokens.ts'
import type { CallPlan, Draft, HistoryEvent, ModelStep, OverBudget, TurnHost, TurnLost } from '../host.ts'
import { Observer } from '../observer.ts'
import { Breakers } from './breakers.ts'
import { describeModel, type ModelDescription } from './description.ts'
import { ModelError, type ModelErrorCode } from './model-error.ts'
import { Models } from './models.ts'
import { createMeter, request } from './request.ts'
import { lastReportOf, scaleOfReport } from './token-scale.ts'
import { useOf } from './usage.ts'

const FIRST_RETRY_MS = 500
/** For a longer wait, the turn gives up its process and is woken later. */
const MAX_SLEEP_MS = 10_000
const MAX_RATE_LIMIT_WAIT_MS = 3_600_000
const MAX_RATE_LIMIT_WAITS = 5

/** These errors mean that the model is down. Any other is about the request, and does not open the circuit breaker. */
const OUTAGES: readonly ModelErrorCode[] = [
  'model_rate_limited',
  'model_timeout',
  'model_unauthorized',
  'model_unavailable',
]

/** The provider asked for a wait that is longer than `MAX_SLEEP_MS`. */
export class RateLimited extends Data.TaggedError('RateLimited')<{ ms: number }> {}

type RoundFailure = ModelError | OverBudget | TurnLost
export type CallFailure = RoundFailure | RateLimited
export type ModelServices = Models | Breakers

export interface PreparedRequest {
  request: Omit<ModelRequest, 'model'>
  report: ContextReport
}

export interface CallSpec extends Pick<CallPlan, 'purpose'> {
  /** When set, the response's text is streamed to subscribers as this step's draft. */
  step?: number
  /** New context for the turn's input. It is stored with the first request's reservation. */
  added?: Pick<CallPlan, 'context' | 'evidence'> | undefined
  /** The history that the prompt is made of. What the model has reported in it improves the estimates. */
  history?: readonly HistoryEvent[]
  /** It fails with an overflow if it can tell that the prompt is too large for this model. */
  prepare(model: ModelDescription): Effect.Effect<PreparedRequest, ModelError>
}

type Response = Omit<ModelStep, 'step'>

const NO_DRAFT: Draft = { write() {}, end() {} }

/** One request, with no retry and no fallback. */
export const callOneModel = Effect.fnUntraced(function* (
  host: TurnHost,
  spec: CallSpec,
  reference: string,
): Effect.fn.Return<Response, RoundFailure, Models> {
  const [models, observer] = [yield* Models, yield* Observer]
  const [model, description] = [models.find(reference), describeModel(models, host.turn, reference)]
  const { request: input, report } = yield* spec.prepare(description)
  const inputTokens = sum(report.parts.map(({ tokens }) => tokens))
  const outputTokens = input.maxOutputTokens ?? description.shares.answer
  const reservation = yield* host.reserve({
    purpose: spec.purpose,
    model: reference,
    inputTokens,
    outputTokens,
    lastReport: lastReportOf(reference, spec.history ?? []),
    report,
    frame: { instructions: input.instructions, tools: input.tools },
    ...spec.added,
  })
  spec.added = undefined

  const meter = createMeter()
  const startedAt = performance.now()
  // The tokens of an image or a PDF say nothing about how a model counts text.
  const isTextOnly = input.messages.every((message) => message.role === 'assistant' || !message.files?.length)
  let tokenScale: TokenScale | undefined
  const book = (exit: Exit.Exit<unknown, ModelError>): void => {
    const error = Option.getOrUndefined(Exit.findErrorOption(exit))
    // With no error, a call that failed was interrupted, or threw what is no `ModelError`.
    const outcome = Exit.isSuccess(exit) ? 'ok' : (error?.code ?? 'cut_off')
    const named = error?.window !== undefined && error.window < description.window ? error.window : undefined
    const window = named ?? model.provider.servedWindow?.(model.name)
    if (window) host.learnWindow(reference, window)

    const isBilled = meter.started || outcome === 'model_timeout' || outcome === 'cut_off'
    const { factor } = reservation
    const use = useOf(meter, isBilled ? Math.ceil(inputTokens * factor) : 0, factor)
    if (use.source === 'reported' && isTextOnly)
      tokenScale = scaleOfReport(inputTokens, use.usage.inputTokens, input.tools.length > 0)
    reservation.settle({ ...use, tokenScale, ending: outcome === 'ok' ? outcome : error })
    const isOutage = OUTAGES.some((code) => code === outcome)
    observer.modelCall({ model: reference, purpose: spec.purpose, startedAt, outcome, isOutage, ...use })
  }

  const draft = spec.step === undefined ? NO_DRAFT : host.openDraft(spec.step)
  const maxOutputTokens = reservation.maxOutputTokens ?? input.maxOutputTokens
  const answer = yield* request(
    model,
    { ...input, model: model.name, maxOutputTokens },
    draft,
    meter,
    spec.purpose === 'trial',
  ).pipe(
    Effect.mapError((error) => new ModelError({ ...error, diagnosis: `${reference}: ${error.diagnosis}` })),
    Effect.onExit((exit) => Effect.sync(() => book(exit))),
  )
  for (const detail of model.provider.takeAdaptations?.() ?? [])
    yield* host.diagnose({ code: 'request_adapted', detail })
  return { ...answer, model: reference, epoch: report.epoch ?? undefined, tokenScale }
})

/** Milliseconds until a retry is worthwhile. Infinite for an error that a retry cannot mend. */
const retryDelayOf = (error: RoundFailure): number =>
  error._tag === 'ModelError' && error.retryable ? (error.retryAfterMs ?? 0) : Number.POSITIVE_INFINITY

/**
 * One round: tries the agent's model and its fallbacks, each once. Those known to be down are skipped, unless all are.
 */
const callWithFallbacks = Effect.fnUntraced(function* (
  host: TurnHost,
  spec: CallSpec,
): Effect.fn.Return<Response, RoundFailure, ModelServices> {
  const breakers = yield* Breakers
  const { model, fallbacks } = host.turn.agent
  const available = [model, ...fallbacks].filter((reference) => !breakers.shouldSkip(reference))
  const candidates = available.length > 0 ? available : [model, ...fallbacks]

  const outages: ModelError[] = []
  for (const reference of candidates) {
    const last = outages.at(-1)
    if (last) yield* host.diagnose({ code: last.code, detail: `${last.diagnosis} Trying ${reference}.` })
    const result = yield* Effect.result(callOneModel(host, spec, reference))
    if (result._tag === 'Success') {
      breakers.succeeded(reference)
      return result.success
    }
    const error = result.failure
    if (error._tag !== 'ModelError' || !OUTAGES.includes(error.code)) return yield* error
    breakers.failed(reference, error.retryAfterMs)
    outages.push(error)
  }
  // The error that can be retried soonest decides what happens next.
  return yield* outages.reduce((soonest, each) =>
    retryDelayOf(each) < retryDelayOf(soonest) ? each : soonest,
  )
})

/** Doubles with each retry, and varies by a fifth so that turns which failed together do not retry together. */
const backoffMs = (earlierRetries: number): number =>
  Math.min(FIRST_RETRY_MS * 2 ** earlierRetries, MAX_SLEEP_MS) * (0.8 + Math.random() * 0.4)

/** The retries are a loop, because building a `Schedule` would cost every call, and few are retried. */
export const callModel = Effect.fnUntraced(function* (
  host: TurnHost,
  spec: CallSpec,
): Effect.fn.Return<Response, CallFailure, ModelServices> {
  const mutableSpec = { ...spec }
  for (let retries = 0; ; retries++) {
    const result = yield* Effect.result(callWithFallbacks(host, mutableSpec))
    if (result._tag === 'Success') return result.success
    const error = result.failure
    if (error._tag !== 'ModelError') return yield* error
    const ms = retryDelayOf(error)
    if (ms > MAX_SLEEP_MS) {
      if (ms > MAX_RATE_LIMIT_WAIT_MS || host.turn.pauses >= MAX_RATE_LIMIT_WAITS) return yield* error
      yield* host.diagnose({ code: error.code, detail: `${error.diagnosis} Pausing as asked.` })
      return yield* new RateLimited({ ms })
    }
    if (retries >= (yield* Models).find(host.turn.agent.model).config.retries) return yield* error
    yield* host.diagnose({ code: error.code, detail: `${error.diagnosis} Trying again.` })
    yield* Effect.sleep(Math.max(backoffMs(retries), ms))
  }
})
