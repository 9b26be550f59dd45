/** A message's content: its limits, and its way into the transcript. */
import {
  type AgentConfig,
  BYTES_PER_TOKEN,
  type Config,
  type Content,
  type Envelope,
  type EventData,
  privateMark,
} from '@turnkeep/contracts'
import { cleanText } from '@turnkeep/db'
import { contextSharesOf } from '@turnkeep/runtime'
import { refuse } from '../../access/refusal.ts'
import { storeArtifacts } from '../transcript/artifacts.ts'
import { addMark } from '../transcript/marks.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'

/** The bytes of input that one turn of this agent takes in whole. */
export function inputBytesOf(agent: AgentConfig): number {
  return contextSharesOf(agent).input * BYTES_PER_TOKEN
}

/** How many bytes of a message go into a prompt. Its attachments do not count. */
export function promptBytesOf({ text, ...rest }: Omit<Content, 'attachments'>): number {
  const extra = JSON.stringify(rest)
  return Buffer.byteLength(text) + (extra.length > 2 ? Buffer.byteLength(extra) : 0)
}

/** Refuses a message that is past a limit. Otherwise it returns how many of its bytes go into a prompt. */
export function checkMessageSize(
  { attachments = [], ...content }: Content,
  { messageBytes, attachmentBytes }: Config['limits'],
): number {
  const attached = attachments.reduce((sum, { data }) => sum + Buffer.byteLength(data, 'base64'), 0)
  if (attached > attachmentBytes) {
    throw refuse(
      'too_large',
      `The attachments have ${attached} bytes and the limit is ${attachmentBytes}. Send fewer.`,
    )
  }
  const bytes = promptBytesOf(content)
  if (bytes <= messageBytes) return bytes
  throw refuse(
    'too_large',
    `The message has ${bytes} bytes and the limit is ${messageBytes}. Send it in parts.`,
  )
}

/** A text that is too large for the window is also stored as an artifact, in which the model can read on. */
async function excerptOf(
  conversation: LockedConversation,
  text: string,
  maxBytes: number,
): Promise<EventData<'message.user'>['excerpt']> {
  if (Buffer.byteLength(text) <= maxBytes) return undefined
  const data = Buffer.from(cleanText(text))
  const [artifact] = await storeArtifacts(conversation, 'attachment', [
    { name: 'message.txt', mediaType: 'text/plain', data },
  ])
  // Half, so that the window has room for the pages that the model goes on to read.
  return artifact && { artifact, length: Math.floor((text.length * maxBytes) / data.length / 2) }
}

export async function appendMessage(
  conversation: LockedConversation,
  turnId: string,
  {
    authority: { principal: sender },
    source,
    lane,
    lineage,
    route,
    content: { attachments = [], ...content },
  }: Pick<Envelope, 'authority' | 'source' | 'lane' | 'lineage' | 'route' | 'content'>,
  agent: AgentConfig,
  replaces?: number,
): Promise<EventData<'message.user'> & { seq: number }> {
  await addMark(
    conversation,
    lineage?.mark,
    attachments.length > 0 ? privateMark('attachment') : undefined,
    content.context === undefined ? undefined : privateMark('context'),
  )
  const files = attachments.map((file) => ({ ...file, data: Buffer.from(file.data, 'base64') }))
  const refs = await storeArtifacts(conversation, 'attachment', files)
  const excerpt = await excerptOf(conversation, content.text, inputBytesOf(agent))
  const data = {
    ...content,
    sender,
    excerpt,
    ...(replaces !== undefined && { replaces }),
    ...(lane === 'background' ? { source: source.name } : route.surface === 'api' && { id: source.id }),
    ...(refs.length > 0 && { attachments: refs }),
  }
  return { ...data, seq: conversation.append({ type: 'message.user', turnId, data }) }
}
