/**
 * Classifies a provider's error by its status and text. The wordings are a shortcut: a rejection that none of them fits
 * is looked into by `context/recovery.ts`.
 */
import { explainConnectionFailure } from '@turnkeep/contracts'
import { MAX_ERROR_BYTES } from './limits.ts'
import { ModelError, type ModelErrorCode } from './model-error.ts'
import { quoterOf } from './provider-words.ts'

export interface HttpFailure {
  /** Absent when the error came as an event inside a 200 stream. */
  status: number | undefined
  /** The provider's code, type and message, in that order. */
  wording: string
  headers: Headers | undefined
  /** The error's JSON, or its text. Without it, `wording` is taken as the provider's message. */
  body?: unknown
}

interface Rule {
  applies(failure: HttpFailure): boolean
  code: ModelErrorCode
  retryable?: true
  liesWith?: ModelError['liesWith']
  advice: string
}

const textMatches = (pattern: RegExp) => (failure: HttpFailure) => pattern.test(failure.wording)
const status =
  (...statuses: number[]) =>
  (failure: HttpFailure) =>
    statuses.includes(failure.status ?? 0)

const OVERFLOW =
  /context_length_exceeded|exceed_context_size|maximum context length|context (window|size|length|limit)|(prompt|input) is too long|input token count.{0,100}exceeds|maximum prompt length|model token limit|reduce the length of the messages/i
/** One request is larger than a whole minute's allowance, so waiting cannot help. */
const PAST_TOKENS_PER_MINUTE = /request too large.{0,300}tokens per min/is

/** Ways in which an overflow names the limit. The first that matches decides. */
const WINDOW_WORDINGS = [
  /> ([\d,]{4,12})(?: maximum|\W*$|[,.] )/i,
  /([\d,]{4,12}) maximum context/i,
  /(?:limit(?: of)?|length (?:is|of)|tokens allowed|context size|n_ctx)\W{1,4}([\d,]{4,12})/i,
]
const MIN_WINDOW = 1000

function windowIn({ wording, body }: HttpFailure): number | undefined {
  const named = WINDOW_WORDINGS.map((pattern) => Number(pattern.exec(wording)?.[1]?.replaceAll(',', '')))
  return [Object(body).n_ctx, ...named].find((tokens) => Number.isInteger(tokens) && tokens >= MIN_WINDOW)
}

/** The first rule that applies decides. */
const rules: Rule[] = [
  // Groq checks what the model wrote, and answers 400. It is first, because the error quotes the model.
  {
    applies: textMatches(/tool_use_failed|output_parse_failed|json_validate_failed/),
    code: 'model_empty',
    retryable: true,
    advice: 'the model wrote a tool call or JSON that its host could not read',
  },
  {
    applies: textMatches(
      /insufficient_quota|specified (workspace )?API usage limits|billing_hard_limit|spend(ing)?[ _]limit/i,
    ),
    code: 'model_rate_limited',
    liesWith: 'quota',
    advice: 'the account has no quota left',
  },
  {
    applies: (failure) => failure.status === 402 || /credit balance is too low/.test(failure.wording),
    code: 'model_rate_limited',
    liesWith: 'quota',
    advice: 'the account has no credit left',
  },
  {
    applies: textMatches(PAST_TOKENS_PER_MINUTE),
    code: 'context_overflow',
    advice: 'the prompt is larger than the account’s tokens for a minute',
  },
  {
    applies: (failure) => failure.status === 429 && /per ?day|daily/i.test(failure.wording),
    code: 'model_rate_limited',
    retryable: true,
    liesWith: 'quota',
    advice: 'the account’s quota for the day is used up',
  },
  { applies: status(429), code: 'model_rate_limited', retryable: true, advice: 'too many requests' },
  // OpenRouter's and xAI's moderation answer 403, which says nothing about the key.
  {
    applies: (failure) =>
      failure.status === 403 && /input was flagged|violates usage guidelines/i.test(failure.wording),
    code: 'model_refused',
    advice: 'a content filter refused it',
  },
  // Gemini refuses a key with a 400.
  {
    applies: (failure) =>
      status(401, 403)(failure) || /API_KEY_INVALID|API key not valid/.test(failure.wording),
    code: 'model_unauthorized',
    advice: 'check the provider’s apiKey or identity',
  },
  {
    applies: (failure) => failure.status === 413 || OVERFLOW.test(failure.wording),
    code: 'context_overflow',
    advice: 'the prompt does not fit',
  },
  // llama.cpp sends this error as a 500.
  {
    applies: textMatches(/--jinja/),
    code: 'model_rejected',
    liesWith: 'setup',
    advice: 'start llama.cpp with --jinja',
  },
  {
    applies: textMatches(/enable-auto-tool-choice/),
    code: 'model_rejected',
    liesWith: 'setup',
    advice: 'start vLLM with --enable-auto-tool-choice and a --tool-call-parser',
  },
  {
    applies: textMatches(/does not support tools|doesn.t support tool use/),
    code: 'model_rejected',
    liesWith: 'setup',
    advice: 'this model cannot call tools',
  },
  {
    applies: textMatches(
      /model identifier is invalid|on-demand throughput|not servable in region|OperationNotSupported/i,
    ),
    code: 'model_rejected',
    liesWith: 'setup',
    advice: 'the cloud does not serve a model of this name in this way',
  },
  {
    applies: textMatches(
      /bound to a different conversation|invalid .?signature|thought.?signature|encrypted.content/i,
    ),
    code: 'model_rejected',
    advice: 'the reasoning that was sent back is not valid for this model, prompt or account',
  },
  {
    applies: textMatches(/content_filter|content_policy|invalid_prompt|bio_policy|policy_violation/),
    code: 'model_refused',
    advice: 'a content filter refused it',
  },
  {
    // OpenRouter also answers 404 when no host of a model takes images.
    applies: (failure) => failure.status === 404 && !/image|file/i.test(failure.wording),
    code: 'model_rejected',
    liesWith: 'setup',
    advice: 'check the model’s name and the provider’s baseUrl',
  },
  {
    // Bedrock answers 424 when the model itself failed.
    applies: ({ status }) => status === undefined || status >= 500 || [408, 409, 424].includes(status),
    code: 'model_unavailable',
    retryable: true,
    advice: 'the provider failed',
  },
]

const fallbackRule: Omit<Rule, 'applies'> = {
  code: 'model_rejected',
  advice: 'the request was rejected',
}

function retryAfterMs({ headers, wording }: HttpFailure): number | undefined {
  const after = headers?.get('retry-after') ?? ''
  const delays = [
    Number.parseFloat(headers?.get('retry-after-ms') ?? ''),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
    // Gemini gives the delay in the body.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(wording)?.[1]) * 1000,
  ]
  return delays.find(Number.isFinite)
}

const STATUS_BY_TYPE: [RegExp, number][] = [
  [/rate_limit_(error|exceeded)|too_many_requests/, 429],
  [/authentication_error|permission_error/, 401],
  [/billing_error/, 402],
  [/invalid_request_error|^\w{0,50}image\w{0,50} /, 400],
]

/**
 * An error inside a stream has no HTTP status. Gemini, OpenRouter, vLLM and llama.cpp give the status as the error's
 * code. For the others it is inferred from the error's type.
 */
function effectiveStatus({ status, wording }: HttpFailure): number | undefined {
  if (status !== undefined) return status
  if (/^[45]\d\d\b/.test(wording)) return Number.parseInt(wording, 10)
  return STATUS_BY_TYPE.find(([type]) => type.test(wording))?.[1]
}

export function fromHttpFailure(whole: HttpFailure): ModelError {
  const failure = { ...whole, wording: whole.wording.slice(0, MAX_ERROR_BYTES) }
  const cutNote =
    whole.wording.length >= MAX_ERROR_BYTES ? ` Its text was cut off at ${MAX_ERROR_BYTES / 1024} KiB.` : ''
  const withStatus = { ...failure, status: effectiveStatus(failure) }
  const {
    code,
    retryable = false,
    liesWith,
    advice,
  } = rules.find((rule) => rule.applies(withStatus)) ?? fallbackRule
  const label = failure.status === undefined ? 'An error in the stream' : `HTTP ${failure.status}`
  return new ModelError({
    code,
    retryable,
    diagnosis: `${label}: ${advice}.${cutNote}`,
    retryAfterMs: retryAfterMs(failure),
    quote: quoterOf(failure.body ?? failure.wording, failure.headers),
    status: withStatus.status,
    liesWith,
    window: code === 'context_overflow' ? windowIn(failure) : undefined,
  })
}

/** For a request that got no HTTP answer, or whose stream broke or made no sense. */
export function fromBrokenConnection(error: unknown): ModelError {
  let label = error instanceof Error ? error.name : 'unknown'
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if ('code' in cause && typeof cause.code === 'string') label = cause.code
  }
  const diagnosis = `The connection or its stream failed (${label}): ${explainConnectionFailure(error) ?? 'check that the provider’s baseUrl is right and up'}.`
  return new ModelError({ code: 'model_unavailable', diagnosis, retryable: true })
}
