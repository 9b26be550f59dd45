/**
 * What a provider says of its own failure, for operators. Its text may echo a key or the prompt, and goes to the log
 * and into alerts, so both are masked.
 */
import type { PromptMessage } from '@turnkeep/contracts'
import { Predicate } from 'effect'
import { truncate } from '../tools/presentation.ts'
import { MASK, redact } from '../tools/redaction.ts'
import { parseJson } from './bodies.ts'

/** Nothing in it is masked yet. */
interface ProviderWords {
  message: string
  code?: string | undefined
  requestId?: string | undefined
}

const MAX_MESSAGE_CHARS = 600
const MAX_LABEL_CHARS = 100
/** OpenRouter wraps the error of the host behind it, which may wrap another. */
const MAX_NESTING = 6
const REQUEST_ID_HEADERS = [
  'x-request-id',
  'request-id',
  'x-amzn-requestid',
  'apim-request-id',
  'mistral-correlation-id',
  'x-ds-trace-id',
  'cf-ray',
]

type Said = { messages: string[]; code?: string | undefined }

const isText = (value: unknown): value is string => typeof value === 'string' && value !== ''

/** Takes only the fields that describe the error. Others, such as a validator's `input`, repeat the request. */
function readError(error: unknown, depth = 0): Said {
  if (depth > MAX_NESTING) return { messages: [] }
  if (typeof error === 'string') {
    const json = /^\s*[[{]/.test(error) ? parseJson(error) : undefined
    return json === undefined ? { messages: [error] } : readError(json, depth + 1)
  }
  const { message, msg, loc, detail, metadata, code, status, type, ...rest } = Object(error)
  const inner = Array.isArray(error) ? error.slice(0, 3) : [message, detail, rest.error, metadata?.raw]
  const parts = inner.filter(Predicate.isNotNullish).map((each) => readError(each, depth + 1))
  const violation = isText(msg) ? [Array.isArray(loc) ? `${loc.join('.')}: ${msg}` : msg] : []
  return {
    messages: [...violation, ...parts.flatMap(({ messages }) => messages)],
    code: [...parts.map((part) => part.code), code, status, type].find(isText),
  }
}

function readProviderWords(body: unknown, headers: Headers | undefined): ProviderWords {
  const { messages, code } = readError(body)
  const requestIds = [...REQUEST_ID_HEADERS.map((name) => headers?.get(name)), Object(body).request_id]
  return { message: [...new Set(messages)].join(': '), code, requestId: requestIds.find(isText) }
}

/** Keys that the config does not hold, such as a cloud's short-lived token, or one that is only partly starred out. */
const KEY_SHAPES =
  /\b(?:sk-|gsk_|xai-|AIza|AKIA|ASIA|ya29\.|eyJ)[\w*.-]{8,}[\w*]|(?<=\bBearer )(?=\S{0,200}\d)[\w.~+/=-]{12,}/g

const PROMPT_MASK = '[from the prompt]'
/** A shorter run of characters is in both texts by chance, unless it is a whole line of the prompt. */
const RUN_CHARS = 24
const MIN_LINE_CHARS = 8
const HASH_BASE = 31
const WEIGHT_OF_LEAVING = Array.from({ length: RUN_CHARS }).reduce<number>((a) => Math.imul(a, HASH_BASE), 1)

/** Calls `visit` for each run of `RUN_CHARS` characters, in one pass. */
function forEachRun(text: string, visit: (hash: number, start: number) => void): void {
  let hash = 0
  for (let end = 0; end < text.length; end++) {
    const leaving = end < RUN_CHARS ? 0 : text.charCodeAt(end - RUN_CHARS)
    hash = (Math.imul(hash, HASH_BASE) + text.charCodeAt(end) - Math.imul(leaving, WEIGHT_OF_LEAVING)) | 0
    if (end + 1 >= RUN_CHARS) visit(hash >>> 2, end + 1 - RUN_CHARS)
  }
}

/** An echo is often written as JSON or by Python, and then loses its line breaks here. So both texts are compared so. */
function flatten(text: string): string {
  return text
    .replace(/\\{1,8}u([\da-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\\{1,8}[nrt]/g, ' ')
    .replace(/\\{1,8}(["'\\])/g, '$1')
    .replace(/[\s\p{Cc}]{2,}|[^\S ]|\p{Cc}/gu, ' ')
    .trim()
}

function withoutEchoes(message: string, prompt: readonly PromptMessage[]): string {
  const startsByHash = new Map<number, number[]>()
  forEachRun(message, (hash, start) => startsByHash.set(hash, [...(startsByHash.get(hash) ?? []), start]))
  const isEchoed = new Uint8Array(message.length)
  for (const line of prompt) {
    const calls = line.role === 'assistant' ? line.toolCalls.map((call) => call.arguments) : []
    const text = [line.text, ...calls].join('\n')
    forEachRun(flatten(text), (hash) => {
      for (const start of startsByHash.get(hash) ?? []) isEchoed.fill(1, start, start + RUN_CHARS)
      startsByHash.delete(hash)
    })
    // What a person wrote stands last in their message, behind all that Turnkeep adds.
    const last = line.role === 'user' ? flatten(text.slice(text.lastIndexOf('\n') + 1)) : ''
    if (last.length < MIN_LINE_CHARS) continue
    for (let at = message.indexOf(last); at >= 0; at = message.indexOf(last, at + last.length))
      isEchoed.fill(1, at, at + last.length)
  }
  return message.replace(/./gs, (unit, at) => (isEchoed[at] ? (isEchoed[at - 1] ? '' : PROMPT_MASK) : unit))
}

function quoteProvider(
  { message, code, requestId }: ProviderWords,
  secrets: readonly string[],
  prompt: readonly PromptMessage[],
): string {
  const clean = (text: string): string => flatten(redact(text, secrets)).replace(KEY_SHAPES, MASK)
  const whole = clean(/^\s*<(!doctype|html)/i.test(message) ? message.replace(/<[^<>]*>/g, ' ') : message)
  // An echo that the cut would leave too short to be found is looked for with its rest.
  const masked = withoutEchoes(truncate(whole, MAX_MESSAGE_CHARS + RUN_CHARS), prompt)
  const isCut = whole.length > MAX_MESSAGE_CHARS + RUN_CHARS
  const shown = isCut ? `${truncate(masked, Math.max(0, masked.length - RUN_CHARS))}…` : masked
  const labels = Object.entries({ code, 'request id': requestId }).flatMap(([name, value]) =>
    value ? `${name} ${truncate(clean(value), MAX_LABEL_CHARS)}` : [],
  )
  const inBrackets = labels.length > 0 ? ` (${labels.join(', ')})` : ''
  if (shown === '') return inBrackets && ` The provider gave no reason${inBrackets}.`
  return ` The provider said: “${shown}”${inBrackets && `${inBrackets}.`}`
}

/** Gives a sentence to follow a diagnosis, with the space before it. It is empty if the provider said nothing. */
export type QuoteProvider = (secrets: readonly string[], prompt: readonly PromptMessage[]) => string

/** `body` is the error's JSON, or its text. */
export function quoterOf(body: unknown, headers?: Headers): QuoteProvider {
  return (secrets, prompt) => quoteProvider(readProviderWords(body, headers), secrets, prompt)
}
