/** Calls a provider as the runtime does, through its real SDK, with no node around it. */
import { Readable } from 'node:stream'
import { type ModelEvent, type ModelRequest, type PromptMessage, ProviderConfig } from '@turnkeep/contracts'
import { openProvider } from '../../runtime/src/models/providers/registry.ts'
import { asMessage, type ProviderType, settingsOf, strict } from '../rig/strict-providers.ts'

export const weather = {
  name: 'weather',
  description: 'Tells the weather.',
  input: { type: 'object', properties: { city: { type: 'string' } } },
}

export const user = (text: string, files?): PromptMessage => ({ role: 'user', text, files })

export const resultsFor = ({ toolCalls }, fields = {}): PromptMessage[] =>
  toolCalls.map(({ id }, index) => ({ role: 'tool', callId: id, text: `result ${index}`, ...fields }))

export function requestFor(type: ProviderType, messages: PromptMessage[], fields = {}): ModelRequest {
  const frame = { model: strict[type].model, instructions: 'You help.', tools: [weather] }
  return { ...frame, messages, maxOutputTokens: undefined, temperature: undefined, ...fields }
}

export const providerFor = (type: ProviderType, settings: object) =>
  openProvider(type, ProviderConfig.parse(settingsOf(type, settings)))

export async function hear(stream: AsyncIterable<ModelEvent>) {
  const events: ModelEvent[] = await Readable.from(stream).toArray()
  const last = (type: string) => events.findLast((event) => event.type === type)
  return { events, message: asMessage(events), usage: last('usage')?.usage, finish: last('finish')?.reason }
}

export async function ask(type: ProviderType, settings: object, messages: PromptMessage[], fields = {}) {
  const provider = await providerFor(type, settings)
  return hear(provider.stream(requestFor(type, messages, fields), new AbortController().signal))
}
