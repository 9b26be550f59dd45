/**
 * Fits the history that a client sends into one message. A client sends its whole chat each time, and compaction cannot
 * shorten a single message. Left whole, a chat would fail for good once it outgrew the model's window.
 */
import {
  type AgentConfig,
  BYTES_PER_TOKEN,
  type Config,
  type Content,
  MAX_ATTACHMENTS,
} from '@turnkeep/contracts'
import { contextSharesOf } from '@turnkeep/runtime'
import { type ClientMessage, textMessage } from './parts.ts'

/** The rest of the room is for tools, recalled items and the turn's own steps. */
const SHARE_OF_ROOM = 0.75
/** What a file is taken to cost in a prompt, as bytes of text. It is about that of one image. */
const FILE_COST = 1600 * BYTES_PER_TOKEN
/** Kept free below the limit on a message's size, for the notes on what was left out. */
const MARGIN_BYTES = 1000

export const isInstruction = ({ role }: ClientMessage): boolean => role === 'system' || role === 'developer'

export const OMISSION_NOTE: ClientMessage = textMessage(
  'user',
  '[The chat is too long to show whole. Its oldest messages are left out here.]',
)

const bytesOfFiles = ({ files }: ClientMessage): number =>
  files.reduce((sum, { data }) => sum + Buffer.byteLength(data, 'base64'), 0)

export const fileOmitted = (name: string): string =>
  `The file ${JSON.stringify(name)} was sent earlier, and is no longer included.`

/** Keeps the newest files that fit beside those of the last message, and names the others. */
function withNewestFiles(earlier: ClientMessage[], last: ClientMessage, maxBytes: number): ClientMessage[] {
  let [count, bytes] = [last.files.length, bytesOfFiles(last)]
  const limit = (message: ClientMessage): ClientMessage => {
    if (message.files.length === 0) return message
    // No provider takes a file in an assistant's message.
    if (message.role !== 'assistant') {
      count += message.files.length
      bytes += bytesOfFiles(message)
      if (count <= MAX_ATTACHMENTS && bytes <= maxBytes) return message
    }
    const problems = [...message.problems, ...message.files.map(({ name }) => fileOmitted(name))]
    return { ...message, files: [], problems }
  }
  return earlier.toReversed().map(limit).reverse()
}

function toEntry({ role, text, files, problems }: ClientMessage): NonNullable<Content['history']>[number] {
  const notes = problems.map((problem) => `[${problem}]`)
  return {
    role,
    text: [text, ...notes].filter(Boolean).join('\n'),
    ...(files.length > 0 && { files: files.length }),
  }
}

const sizeOf = (message: ClientMessage): number =>
  Buffer.byteLength(JSON.stringify(toEntry(message))) + 1 + message.files.length * FILE_COST

/** The bytes that a client's history and its last message may have together. */
export function roomForChat(agent: AgentConfig, { messageBytes }: Config['limits']): number {
  const tokens = (agent.contextWindow - contextSharesOf(agent).answer) * SHARE_OF_ROOM
  const inPrompt = tokens * BYTES_PER_TOKEN - Buffer.byteLength(agent.instructions)
  return Math.min(inPrompt, messageBytes - MARGIN_BYTES)
}

/** Keeps every system message, and the newest others that fit in `room` bytes. */
function withNewestMessages(earlier: ClientMessage[], room: number): ClientMessage[] {
  let left = room - earlier.filter(isInstruction).reduce((sum, message) => sum + sizeOf(message), 0)
  const newestOmitted = earlier.findLastIndex((message) => {
    if (isInstruction(message)) return false
    left -= sizeOf(message)
    return left < 0
  })
  return earlier.filter((message, index) => index > newestOmitted || isInstruction(message))
}

export interface FittedChat {
  content: Pick<Content, 'text' | 'attachments' | 'history'>
  /** How many earlier messages were left out. */
  omitted: number
}

export function fitChat(
  earlier: ClientMessage[],
  last: ClientMessage,
  limits: { room: number; attachmentBytes: number },
): FittedChat {
  const nonEmpty = earlier.filter(({ text, files, problems }) => text || files.length + problems.length > 0)
  const all = withNewestFiles(nonEmpty, last, limits.attachmentBytes)
  const kept = all.length > 0 ? withNewestMessages(all, limits.room - sizeOf(last)) : []
  const omitted = all.length - kept.length
  const firstOfChat = kept.findIndex((message) => !isInstruction(message))
  if (omitted > 0) kept.splice(firstOfChat < 0 ? kept.length : firstOfChat, 0, OMISSION_NOTE)
  const attachments = [...kept, last].flatMap(({ files }) => files)
  const content = {
    text: last.text,
    ...(attachments.length > 0 && { attachments }),
    ...(kept.length > 0 && { history: kept.map(toEntry) }),
  }
  return { content, omitted }
}
