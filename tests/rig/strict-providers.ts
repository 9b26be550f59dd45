/** The four providers' rules as functions, with no network. */

import { Readable } from 'node:stream'
import type { ModelEvent, ModelRequest, PromptMessage } from '@turnkeep/contracts'
import { strictAnthropic } from './strict-anthropic.ts'
import { strictCompatible } from './strict-compatible.ts'
import { strictGoogle } from './strict-google.ts'
import { strictOpenAi } from './strict-openai.ts'
import type { Answer } from './strict-rules.ts'

export const strict = {
  openai: strictOpenAi,
  anthropic: strictAnthropic,
  google: strictGoogle,
  'openai-compatible': strictCompatible,
}
export type ProviderType = keyof typeof strict
export const providerTypes = Object.keys(strict) as ProviderType[]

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
