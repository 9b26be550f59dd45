/**
 * Chat applications also ask the model for titles, tags, suggestions and search queries. Such a side request quotes the
 * chat, so an agent with its tools could carry out the person's request a second time, or remember the quotation.
 * Nothing in the protocol marks one, so it is known by the application's default wording.
 */
import { isInstruction } from './history.ts'
import type { ClientMessage } from './parts.ts'

const OPENINGS = [
  // Open WebUI: an emoji for a voice call, a merge of several replies, and the choice among its own tools.
  "Your task is to reflect the speaker's likely facial expression",
  'You have been provided with a set of responses from various models',
  'Available Tools: [',
  // LibreChat: a title, as text or as JSON.
  'Provide a concise, 5-word-or-less title for the conversation',
  'Analyze this conversation and provide:\n1. The detected language',
]

/** Open WebUI's other tasks. It also puts "### Task:" before a person's own question about a document. */
const isOpenWebUiTask = (text: string): boolean =>
  /^### Task:\s+(?!\s|Respond to the user query)/.test(text.slice(0, 100)) && text.includes('<chat_history>')

/** A side request has no earlier chat, other than what its text quotes. */
export function isSideRequest(earlier: readonly ClientMessage[], last: ClientMessage): boolean {
  const hasKnownOpening = ({ text }: ClientMessage): boolean =>
    OPENINGS.some((start) => text.startsWith(start))
  return (
    earlier.every(isInstruction) && (isOpenWebUiTask(last.text) || [...earlier, last].some(hasKnownOpening))
  )
}
