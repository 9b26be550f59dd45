/**
 * All the ways in which compatible servers differ in what they accept, as data. A request starts in the form that most
 * servers take. A quirk changes that form, and applies when a server's refusal asks for it. So a server works without
 * being recognised, as behind a proxy. Recognising a host only spares the refused request.
 */
import type { CompatibleHost, ProviderConfigOf } from '@turnkeep/contracts'

const UNWANTED =
  'unsupported|not support|unrecognized|unknown (field|name|param)|extra_forbidden|not (permitted|allowed|enabled)|deprecated'

/** Matches a refusal that calls one of these fields unwanted, before or after its name. */
const unwanted = (fields: string): RegExp =>
  new RegExp(`(${UNWANTED}).{0,80}\\b(${fields})\\b|\\b(${fields})\\b.{0,80}(${UNWANTED})`, 'i')

/** Each quirk, with the refusal that asks for it. They are tried in this order. */
const refusals = {
  /** DeepSeek and Kimi. A reply whose reasoning is no longer kept gets a blank one. */
  reasoningOnEveryReply:
    /reasoning_content.{0,60}(must be passed back|is missing)|missing .{0,3}reasoning_content/i,
  /** Gemini through OpenRouter. A call whose signature is no longer kept gets Google's placeholder. */
  signatureInDetails: /reasoning details to be preserved/i,
  /** The same, for Gemini's own compatible API. */
  signatureOnCall: /missing a .{0,3}thought.?signature/i,
  /** Claude with a thinking budget cannot go on thinking in a tool loop whose earlier thinking is no longer kept. */
  noEffortInThisRequest: /expected .{1,3}thinking.{1,3} or .{1,3}redacted_thinking/i,
  /** GPT-5.6 and later take tools on this API only with reasoning switched off. */
  noEffortWithTools: /function tools with reasoning_effort/i,
  /** Some models of Mistral and xAI have `high`, and no `medium`. */
  highForMediumEffort: /reasoning.?effort.{0,200}\bhigh\b/i,
  noEffort: /reasoning.?effort|does not support thinking|think value/i,
  /** A server may refuse the very field that it sent its reasoning in. */
  noReasoningSentBack: unwanted('reasoning|reasoning_content|reasoning_details|extra_content'),
  /** Not the default, because Ollama ignores that name and Mistral refuses it. */
  maxCompletionTokens: unwanted('max_tokens'),
  /** The limit is above the model's own, which therefore keeps it. */
  noOutputLimitInThisRequest:
    /valid range of max_tokens|max_tokens is too large: \d+\. This model supports|max_tokens.{0,3} must be less than/i,
  noStreamOptions: /stream_options|include_usage/,
  noTemperature: new RegExp(`${unwanted('temperature').source}|temperature.{0,20}only`, 'i'),
  noCacheMarkers: /cache_control|content.{0,30}(must|should) be a (valid )?string/i,
  /** Mistral, and its models on vLLM and llama.cpp. */
  nineCharacterIds: /tool call ids?.{0,200}length (of )?9/i,
  /** Mistral's and Gemma's chat templates. */
  alternatingRoles: /roles must alternate|Unexpected role .{1,2}user.{1,2} after role .{1,2}tool/i,
  noSystemRole: /system (role|messages?) (is |are )?not supported|developer instruction is not enabled/i,
  /** Older Mistral templates refuse text beside calls, and gateways to Claude an empty text. */
  callsWithoutText: /either content or tool_calls, but not both|text content blocks must be non-empty/i,
  /** Earlier calls are written as text in a request that offers no tool. */
  callsNeedTools: /toolConfig field must be defined|tool calling without .{0,3}tools/i,
  /** llama.cpp and xAI compile tool schemas into a grammar, and fail on patterns and large bounds. */
  plainToolSchemas:
    /schema conversion failed|failed to parse grammar|invalid arguments passed to the model|invalid JSON schema for tool/i,
  /** DeepSeek, and many models on Groq, can be held to JSON but not to a schema. */
  jsonWithoutSchema:
    /response_format type is unavailable|does not support response format .{0,3}json_schema/i,
} satisfies Record<string, RegExp>

export type Quirk = keyof typeof refusals
export type Quirks = ReadonlySet<Quirk>

/** These depend on the request, so the next one starts without them. */
export const isForOneRequest = (quirk: Quirk): boolean =>
  quirk === 'noEffortInThisRequest' || quirk === 'noOutputLimitInThisRequest'

export function quirksAskedFor(refusal: string): Quirk[] {
  // `Object.keys` loses the type of the keys.
  return (Object.keys(refusals) as Quirk[]).filter((quirk) => refusals[quirk].test(refusal))
}

interface Host {
  /** Absent for a server that people run themselves. */
  hostname?: RegExp
  quirks: Quirk[]
  /** More quirks, for the models whose names match. */
  byModel?: [RegExp, Quirk][]
}

const SIGNS_CALLS = /gemini-(?![12]\b)/

const hosts: Record<CompatibleHost, Host> = {
  openrouter: {
    hostname: /(^|\.)openrouter\.ai$/,
    quirks: [],
    byModel: [
      [SIGNS_CALLS, 'signatureInDetails'],
      [/^x-ai\//, 'plainToolSchemas'],
    ],
  },
  deepseek: { hostname: /^api\.deepseek\.com$/, quirks: ['reasoningOnEveryReply', 'jsonWithoutSchema'] },
  mistral: {
    hostname: /\.mistral\.ai$/,
    quirks: ['nineCharacterIds', 'alternatingRoles', 'noStreamOptions'],
  },
  groq: { hostname: /^api\.groq\.com$/, quirks: ['callsNeedTools'] },
  xai: { hostname: /(^|\.)api\.x\.ai$/, quirks: ['plainToolSchemas'] },
  ollama: { quirks: [] },
  vllm: { quirks: [] },
  'llama.cpp': { quirks: ['plainToolSchemas'] },
}

/** The quirks that a model's first request starts with. */
export function knownQuirks(
  { host, baseUrl }: Pick<ProviderConfigOf<'openai-compatible'>, 'host' | 'baseUrl'>,
  model: string,
): Quirks {
  const { hostname } = new URL(baseUrl)
  const known = host ? hosts[host] : Object.values(hosts).find((each) => each.hostname?.test(hostname))
  const ofModel = known?.byModel?.filter(([name]) => name.test(model)).map(([, quirk]) => quirk)
  return new Set([...(known?.quirks ?? []), ...(ofModel ?? [])])
}

/** Claude is cached only where a request marks it, whichever gateway serves it. */
export const needsCacheMarkers = (model: string): boolean => /claude/i.test(model)

/** The chat templates of these models write the opening `<think>` themselves, so a reply has only the closing tag. */
export const mayOmitOpeningTag = (model: string): boolean =>
  /deepseek.?r1|qwq|thinking|qwen3\.[5-9]|minimax.?m2/i.test(model)
