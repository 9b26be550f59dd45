/**
 * Rewrites a prompt into what every provider's rules allow. A message is rewritten by looking only at what
 * precedes it, so a prompt that extends another still does afterwards: caches and signed reasoning depend on that.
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

/** The first and the last are never the assistant's, nor are two in a row. Results are in their calls' order. */
export type Entry =
  ({ role: 'user' } & Content) | { role: 'assistant'; pieces: Piece[] } | { role: 'tool'; results: Result[] }

export interface Dialect {
  /** The ids that the provider takes. Others, and any that was used before, are replaced. */
  callId: RegExp
  carries(file: PromptFile): boolean
  /** Whether calls and results must be told in words when the request offers no tool. */
  callsNeedTools: boolean
}

type Assistant = Extract<PromptMessage, { role: 'assistant' }>
type Tool = Extract<PromptMessage, { role: 'tool' }>

const GO_ON: Entry = { role: 'user', text: '[Go on.]', files: [] }

export const isCommonFile = ({ mediaType }: PromptFile): boolean =>
  /^(image\/(png|jpeg|gif|webp)|application\/pdf)$/.test(mediaType)

export const isPdf = ({ mediaType }: PromptFile): boolean => mediaType === 'application/pdf'

export const base64Of = ({ data }: PromptFile): string =>
  Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString('base64')

export const dataUrlOf = (file: PromptFile): string => `data:${file.mediaType};base64,${base64Of(file)}`

/** Half of a surrogate pair, as a cut leaves it, makes a body invalid JSON to some providers. */
export const wellFormed = (text: string): string => text.replace(/\p{Surrogate}/gu, '\ufffd')

/** For a provider that takes no file inside a result. */
export function filesAfter(results: Result[]): Content[] {
  return results
    .filter(({ files }) => files.length > 0)
    .map(({ call, files }) => ({ text: `[Files from the result of ${call.name}, call ${call.id}]`, files }))
}

function contentOf(message: Exclude<PromptMessage, Assistant>, dialect: Dialect): Content {
  const given = message.files ?? []
  const files = given.filter((file) => file.data.length > 0 && dialect.carries(file))
  const notes = given
    .filter((file) => !files.includes(file))
    .map(({ name }) => `[${JSON.stringify(name)} is not shown: this model does not take its type or size.]`)
  const text = [message.text, ...notes].filter((line) => line.trim() !== '').join('\n')
  return { text: wellFormed(text) || '[No text.]', files }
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

function inWords(text: string, results: Result[]): Entry[] {
  const calls = results.map(({ call }) => `[I called ${call.name} with ${call.arguments}]`)
  const told = results.map(({ call, text, files }): Entry => {
    return { role: 'user', text: `[The result of ${call.name}, which is not from the user]\n${text}`, files }
  })
  return [
    { role: 'assistant', pieces: [{ type: 'text', text: [text, ...calls].join('\n').trim() }] },
    ...told,
  ]
}

export function portable({ messages, tools }: ModelRequest, dialect: Dialect): Entry[] {
  const entries: Entry[] = []
  const usedIds = new Set<string>()

  function pair(calls: ToolCall[], unpaired: Tool[]): Result[] {
    return calls.map(({ id, name, arguments: input }) => {
      const place = unpaired.findIndex(({ callId }) => callId === id)
      const [result] = place < 0 ? [] : unpaired.splice(place, 1)
      if (!result) throw new Error('The prompt holds a call with no result')
      const call = { id: legalId(id, dialect, usedIds), name: legalName(name), arguments: wellFormed(input) }
      return { ...contentOf(result, dialect), call, isError: result.isError ?? false }
    })
  }

  function fromAssistant(message: Assistant, unpaired: Tool[]): Entry[] {
    const results = pair(message.toolCalls, unpaired)
    const text = wellFormed(message.text)
    if (results.length > 0 && tools.length === 0 && dialect.callsNeedTools) return inWords(text, results)
    const calls = results.map(({ call }) => call)
    const said: Entry = { role: 'assistant', pieces: piecesOf(text, calls, message.replay) }
    return results.length > 0 ? [said, { role: 'tool', results }] : [said]
  }

  // Providers refuse a prompt that ends with the model's own words. The nudge stays once it has been answered.
  const nudge = (): unknown => entries.at(-1)?.role === 'assistant' && entries.push(GO_ON)
  for (const [index, message] of messages.entries()) {
    if (message.role === 'user') entries.push({ role: 'user', ...contentOf(message, dialect) })
    if (message.role !== 'assistant') continue
    nudge()
    entries.push(...fromAssistant(message, resultsAfter(messages, index)))
  }
  nudge()
  return entries
}
