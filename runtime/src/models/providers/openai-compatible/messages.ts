/** Builds the messages of a Chat Completions request. */
import type { ModelRequest, PromptFile } from '@turnkeep/contracts'
import type OpenAI from 'openai'
import {
  type Content,
  type Dialect,
  dataUrlOf,
  filesAfter,
  isCommonFile,
  isPdf,
  portableMessages,
  wellFormed,
} from '../../portable.ts'
import { type AssistantMessage, fromAssistant } from './assistant.ts'
import { needsCacheMarkers, type Quirks } from './quirks.ts'

type Part = OpenAI.ChatCompletionContentPart & { cache_control?: { type: 'ephemeral' } }

interface InputMessage {
  role: 'system' | 'user' | 'tool'
  content: string | Part[]
  tool_call_id?: string
}

export type Message = InputMessage | AssistantMessage

function dialectOf(quirks: Quirks): Dialect {
  return {
    callId: quirks.has('nineCharacterIds') ? /^[A-Za-z0-9]{9}$/ : /^[\w.:-]{1,40}$/,
    acceptsFile: isCommonFile,
    callsNeedTools: quirks.has('callsNeedTools'),
  }
}

function toPart(file: PromptFile): Part {
  return isPdf(file)
    ? { type: 'file', file: { filename: wellFormed(file.name), file_data: dataUrlOf(file) } }
    : { type: 'image_url', image_url: { url: dataUrlOf(file) } }
}

function fromUser({ text, files }: Content): InputMessage {
  return { role: 'user', content: files.length === 0 ? text : [{ type: 'text', text }, ...files.map(toPart)] }
}

const partsOf = (content: InputMessage['content']): Part[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content

const joined = (first: InputMessage['content'], second: InputMessage['content']): InputMessage['content'] =>
  typeof first === 'string' && typeof second === 'string'
    ? `${first}\n\n${second}`
    : [...partsOf(first), ...partsOf(second)]

/** Joins consecutive user messages. A user message that follows a tool result gets a filler reply before it. */
function alternating(messages: readonly Message[]): Message[] {
  const result: Message[] = []
  for (const message of messages) {
    const last = result.at(-1)
    if (message.role === 'user' && last?.role === 'user') last.content = joined(last.content, message.content)
    else if (message.role === 'user' && last?.role === 'tool')
      result.push({ role: 'assistant', content: '[I have read the results.]' }, message)
    else result.push(message)
  }
  return result
}

/**
 * Marks the instructions, which all of an agent's conversations share, and the end of this request. A marker looks back
 * only 20 blocks, so the end of the previous request is marked too.
 */
function addCacheMarkers(messages: Message[]): void {
  const endOfPrevious = messages[messages.findLastIndex(({ role }) => role === 'assistant') - 1]
  for (const message of [messages.find(({ role }) => role === 'system'), endOfPrevious, messages.at(-1)]) {
    if (!message || message.role === 'assistant') continue
    message.content = partsOf(message.content)
    const text = message.content.findLast(({ type }) => type === 'text')
    if (text) text.cache_control = { type: 'ephemeral' }
  }
}

function addInstructions(messages: Message[], instructions: string, quirks: Quirks): void {
  const [first] = messages
  if (quirks.has('noSystemRole') && first?.role === 'user')
    first.content = joined(instructions, first.content)
  else messages.unshift({ role: 'system', content: instructions })
}

export function toMessages(request: ModelRequest, quirks: Quirks): Message[] {
  let messages: Message[] = []
  for (const entry of portableMessages(request, dialectOf(quirks))) {
    if (entry.role === 'user') messages.push(fromUser(entry))
    else if (entry.role === 'assistant') messages.push(fromAssistant(entry.pieces, quirks))
    else {
      for (const { call, text } of entry.results)
        messages.push({ role: 'tool', tool_call_id: call.id, content: text })
      messages.push(...filesAfter(entry.results).map(fromUser))
    }
  }
  if (request.instructions.trim()) addInstructions(messages, wellFormed(request.instructions), quirks)
  if (quirks.has('alternatingRoles')) messages = alternating(messages)
  if (quirks.has('reasoningOnEveryReply')) {
    // An empty text counts as missing.
    for (const message of messages)
      if (message.role === 'assistant') message.reasoning_content ??= message.reasoning ?? ' '
  }
  if (request.cacheKey && needsCacheMarkers(request.model) && !quirks.has('noCacheMarkers'))
    addCacheMarkers(messages)
  return messages
}
