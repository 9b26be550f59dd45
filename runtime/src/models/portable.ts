/**
 * Rewrites a prompt so that it keeps every provider's rules. How a message is rewritten depends only on the messages
 * before it. So if one prompt extends another, it still does after rewriting, which caches and signed reasoning need.
 */
import { createHash } from 'node:crypto'
import type { ModelRequest, PromptFile, PromptMessage, ToolCall } from '@turnkeep/contracts'
import { type Piece, piecesOf } from './replay.ts'

export interface Content {
  /** Never blank. */
  text: string
  files: PromptFile[]
}

export interface Result extends Content {
  call: ToolCall
  isError: boolean
}

/** A rewritten message. The assistant's is never first, last or next to another. Results are in their calls' order. */
export type Entry =
  ({ role: 'user' } & Content) | { role: 'assistant'; pieces: Piece[] } | { role: 'tool'; results: Result[] }

/** The rules in which providers differ. */
export interface Dialect {
  /** The call ids that the provider accepts. Any other id, and any repeated one, is replaced. */
  callId: RegExp
  acceptsFile(file: PromptFile): boolean
  /** Whether the provider rejects earlier calls in a request that offers no tool. They are then written as text. */
  callsNeedTools: boolean
}

type Assistant = Extract<PromptMessage, { role: 'assistant' }>
type Tool = Extract<PromptMessage, { role: 'tool' }>

const NO_TEXT = '[No text.]'
const FILLER: Entry = { role: 'user', text: '[Go on.]', files: [] }

export const isCommonFile = ({ mediaType }: PromptFile): boolean =>
  /^(image\/(png|jpeg|gif|webp)|application\/pdf)$/.test(mediaType)

export const isPdf = ({ mediaType }: PromptFile): boolean => mediaType === 'application/pdf'

export const base64Of = ({ data }: PromptFile): string =>
  Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString('base64')

export const dataUrlOf = (file: PromptFile): string => `data:${file.mediaType};base64,${base64Of(file)}`

/** Replaces lone surrogates, which cutting a text can leave. Some providers reject them as invalid JSON. */
export const wellFormed = (text: string): string => text.replace(/\p{Surrogate}/gu, '\ufffd')

/** The results' files as user messages, for a provider that takes no file inside a tool result. */
export function filesAfter(results: Result[]): Content[] {
  return results
    .filter(({ files }) => files.length > 0)
    .map(({ call, files }) => ({ text: `[Files from the result of ${call.name}, call ${call.id}]`, files }))
}

function contentOf(message: Exclude<PromptMessage, Assistant>, dialect: Dialect): Content {
  const given = message.files
  if (!given?.length)
    return { text: message.text.trim() === '' ? NO_TEXT : wellFormed(message.text), files: [] }
  const files = given.filter((file) => file.data.length > 0 && dialect.acceptsFile(file))
  const notes = given
    .filter((file) => !files.includes(file))
    .map(({ name }) => `[${JSON.stringify(name)} is not shown: this model does not take its type or size.]`)
  const text = [message.text, ...notes].filter((line) => line.trim() !== '').join('\n')
  return { text: wellFormed(text) || NO_TEXT, files }
}

/** A model may have called a name that no tool could have. */
function legalName(name: string): string {
  const plain = name.replace(/[^\w-]/g, '_')
  return (/^[A-Za-z_]/.test(plain) ? plain : `_${plain}`).slice(0, 64)
}

function legalId(wanted: string, dialect: Dialect, used: Set<string>): string {
  let id = wanted
  while (!dialect.callId.test(id) || used.has(id)) {
    // Nine letters and digits suit every server, Mistral's too.
    id = createHash('sha256').update(`${used.size} ${id}`).digest('hex').slice(0, 9)
  }
  used.add(id)
  return id
}

function resultsAfter(messages: PromptMessage[], index: number): Tool[] {
  const results: Tool[] = []
  for (let next = messages[index + 1]; next?.role === 'tool'; next = messages[index + 1 + results.length]) {
    results.push(next)
  }
  return results
}

function callsAsText(text: string, results: Result[]): Entry[] {
  const calls = results.map(({ call }) => `[I called ${call.name} with ${call.arguments}]`)
  const resultEntries = results.map(({ call, text, files }): Entry => {
    return { role: 'user', text: `[The result of ${call.name}, which is not from the user]\n${text}`, files }
  })
  return [
    { role: 'assistant', pieces: [{ type: 'text', text: [text, ...calls].join('\n').trim() }] },
    ...resultEntries,
  ]
}

export function portableMessages({ messages, tools }: ModelRequest, dialect: Dialect): Entry[] {
  const entries: Entry[] = []
  const usedIds = new Set<string>()

  function pairWithResults(calls: ToolCall[], unpaired: Tool[]): Result[] {
    return calls.map(({ id, name, arguments: input }) => {
      const place = unpaired.findIndex(({ callId }) => callId === id)
      const [result] = place < 0 ? [] : unpaired.splice(place, 1)
      if (!result) throw new Error('The prompt holds a call with no result')
      const call = { id: legalId(id, dialect, usedIds), name: legalName(name), arguments: wellFormed(input) }
      const { text, files } = contentOf(result, dialect)
      return { text, files, call, isError: result.isError ?? false }
    })
  }

  function fromAssistant(message: Assistant, unpaired: Tool[]): Entry[] {
    const results = pairWithResults(message.toolCalls, unpaired)
    const text = wellFormed(message.text)
    if (results.length > 0 && tools.length === 0 && dialect.callsNeedTools) return callsAsText(text, results)
    const calls = results.map(({ call }) => call)
    const assistantEntry: Entry = { role: 'assistant', pieces: piecesOf(text, calls, message.replay) }
    return results.length > 0 ? [assistantEntry, { role: 'tool', results }] : [assistantEntry]
  }

  // Providers reject a prompt that ends with an assistant message. The filler stays in later prompts, so that they
  // still extend this one.
  const addFiller = (): unknown => entries.at(-1)?.role === 'assistant' && entries.push(FILLER)
  for (const [index, message] of messages.entries()) {
    if (message.role === 'user') {
      const { text, files } = contentOf(message, dialect)
      entries.push({ role: 'user', text, files })
    }
    if (message.role !== 'assistant') continue
    addFiller()
    entries.push(...fromAssistant(message, resultsAfter(messages, index)))
  }
  addFiller()
  return entries
}
