/** The providers' rules as functions, with no network. */

import { Readable } from 'node:stream'
import type { ModelEvent, ModelRequest, PromptMessage } from '@turnkeep/contracts'
import { strictAnthropic } from './strict-anthropic.ts'
import { strictBedrock } from './strict-bedrock.ts'
import { strictAzure, strictVertexClaude, strictVertexGemini } from './strict-clouds.ts'
import { strictCompatible } from './strict-compatible.ts'
import { strictGoogle } from './strict-google.ts'
import { strictOpenAi } from './strict-openai.ts'
import { type Answer, asJson } from './strict-rules.ts'

const direct = {
  openai: strictOpenAi,
  anthropic: strictAnthropic,
  google: strictGoogle,
  'openai-compatible': strictCompatible,
}
const clouds = {
  azure: strictAzure,
  vertex: strictVertexGemini,
  'vertex-claude': strictVertexClaude,
  bedrock: strictBedrock,
}
export const strict = { ...direct, ...clouds }
export type ProviderType = keyof typeof strict
/** Those that need no more than a `baseUrl`. */
export const providerTypes = Object.keys(direct) as ProviderType[]
export const cloudTypes = Object.keys(clouds) as ProviderType[]
export const allTypes = [...providerTypes, ...cloudTypes]

/** A provider's entry in a config. A cloud gets good credentials unless `settings` has others, and no `/v1`. */
export function settingsOf(type: ProviderType, settings) {
  const baseUrl = settings.baseUrl?.replace(/(?<=\d)\/v1$/, '')
  const ofCloud = strict[type]?.settings?.(baseUrl)
  return ofCloud ? asJson({ ...ofCloud, ...settings, baseUrl }) : { type, ...settings }
}

/** Why the provider would refuse what the product sends for this request. */
export function objectionsTo(type: ProviderType, request: ModelRequest): string[] {
  return [...strict[type].objections(strict[type].wire(request))]
}

/** Whether all that `earlier` sends is the start of what `later` sends, byte for byte but for cache markers. */
export function extendsOnWire(type: ProviderType, earlier: ModelRequest, later: ModelRequest): boolean {
  const bytes = (request: ModelRequest) => JSON.stringify(strict[type].prefix(strict[type].wire(request)))
  return bytes(later).startsWith(bytes(earlier).slice(0, -1))
}

export function asMessage(events: ModelEvent[]): Extract<PromptMessage, { role: 'assistant' }> {
  return {
    role: 'assistant',
    text: events.map((event) => (event.type === 'text' ? event.text : '')).join(''),
    toolCalls: events.flatMap((event) => (event.type === 'toolCall' ? [event.call] : [])),
    replay: events.find((event) => event.type === 'replay')?.replay,
  }
}

/** The message that the product makes of this answer to this request, with a replay that is signed for it. */
export async function answerTo(type: ProviderType, request: ModelRequest, answer: Answer) {
  const { events, wire, read } = strict[type]
  return asMessage(await Readable.from(read(Readable.from(events(answer, wire(request))))).toArray())
}
