/** Some chat templates, such as Gemma's and Mistral's, take a user's message only after a reply. */
import type OpenAI from 'openai'

type Message = OpenAI.ChatCompletionMessageParam
type Content = OpenAI.ChatCompletionUserMessageParam['content']

const ALTERNATION_ERROR = /roles must alternate|Unexpected role 'user' after role 'tool'/i

export const demandsAlternation = (error: unknown): boolean =>
  error instanceof Error && ALTERNATION_ERROR.test(error.message)

const partsOf = (content: Content): OpenAI.ChatCompletionContentPart[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content

const joined = (first: Content, second: Content): Content =>
  typeof first === 'string' && typeof second === 'string'
    ? `${first}\n\n${second}`
    : [...partsOf(first), ...partsOf(second)]

/** Joins consecutive user messages. A user message that follows a tool result gets a filler reply before it. */
export function alternating(messages: readonly Message[]): Message[] {
  const result: Message[] = []
  for (const message of messages) {
    const last = result.at(-1)
    if (message.role === 'user' && last?.role === 'user')
      result[result.length - 1] = { role: 'user', content: joined(last.content, message.content) }
    else if (message.role === 'user' && last?.role === 'tool')
      result.push({ role: 'assistant', content: '[I have read the results.]' }, message)
    else result.push(message)
  }
  return result
}
