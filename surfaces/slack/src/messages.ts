/** Converts a Slack message, from an event or from history, to the gateway's form. */
import type { SurfaceContext, SurfaceMessage } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Api, Identity } from './api.ts'
import { incomingFile, SlackFile } from './files.ts'

/** A field with an unexpected shape counts as missing, so that the message is not lost over it. */
const lenient = <T extends z.ZodType>(field: T) => field.optional().catch(undefined)

const OptionalText = lenient(z.string())

/** A forwarded message, or what a monitoring bot reports. */
const Attached = z.object({
  pretext: OptionalText,
  title: OptionalText,
  text: OptionalText,
  fallback: OptionalText,
})

export const SlackMessage = z.object({
  ts: z.string(),
  thread_ts: lenient(z.string()),
  type: lenient(z.string()),
  subtype: lenient(z.string()),
  text: z.string().catch(''),
  user: lenient(z.string()),
  bot_id: lenient(z.string()),
  username: lenient(z.string()),
  channel_type: lenient(z.string()),
  user_profile: lenient(z.object({ display_name: lenient(z.string()), real_name: lenient(z.string()) })),
  streaming_state: lenient(z.string()),
  attachments: lenient(z.array(Attached)),
  files: lenient(z.array(SlackFile)),
  metadata: lenient(z.object({ event_payload: lenient(z.object({ key: lenient(z.string()) })) })),
})
export type SlackMessage = z.infer<typeof SlackMessage>

/** The subtypes that someone wrote. The others are edits, deletions, joins and the like. */
const WRITTEN_SUBTYPES = [undefined, 'file_share', 'thread_broadcast', 'me_message', 'bot_message']

export const timeOf = (ts: string): Date => new Date(Number(ts) * 1000)

export const isDirectChannel = (channel: string): boolean => channel.startsWith('D')

export function isOwn({ user, bot_id }: SlackMessage, self: Identity): boolean {
  return user === self.user_id || (bot_id !== undefined && bot_id === self.bot_id)
}

const ENTITIES: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&amp;': '&' }

export function unescapeMrkdwn(text: string): string {
  return text.replace(/&(?:lt|gt|amp);/g, (entity) => ENTITIES[entity] ?? entity)
}

function readableLink(target: string, label: string | undefined): string {
  if (target.startsWith('@')) return `@${label || target.slice(1)}`
  if (target.startsWith('#')) return `#${label || target.slice(1)}`
  if (target.startsWith('!')) return label || `@${target.slice(1)}`
  // Slack makes a link of whatever looks like a host or an address, with what was typed as its label.
  if (!label || [label, `http://${label}`, `mailto:${label}`].includes(target)) return label || target
  return `[${label}](${target})`
}

function readText(mrkdwn: string, self: Identity): { text: string; mentionsAgent: boolean } {
  let mentionsAgent = false
  const text = mrkdwn.replace(
    /<([^<>|\s]+)(?:\|([^<>]*))?>([:,]? ?)/g,
    (_, target: string, label: string | undefined, after: string) => {
      if (target !== `@${self.user_id}`) return readableLink(target, label) + after
      mentionsAgent = true
      return ''
    },
  )
  return { text: unescapeMrkdwn(text).trim(), mentionsAgent }
}

/** Renders an attachment as a quotation. A mention in it does not address the agent. */
function readAttached(
  { pretext, title, text, fallback = '' }: z.infer<typeof Attached>,
  self: Identity,
): string {
  const { text: plain } = readText([pretext, title, text].filter(Boolean).join('\n') || fallback, self)
  return plain.replace(/^(?=.)/gm, '> ')
}

/**
 * Turns `!stop` into `/stop`. Slack intercepts text that begins with a slash, and has no slash commands in threads.
 */
function withCommand(text: string, commands: SurfaceContext['commands']): string {
  return text.startsWith('!') && readCommand(text.slice(1), commands)
    ? `/${text.slice(1).toLowerCase()}`
    : text
}

/** Reads `stop` or `stop all`. Undefined for any text that is not exactly a command. */
export function readCommand(
  text: string,
  commands: SurfaceContext['commands'],
): { name: string; argument: string | undefined } | undefined {
  // An id that was copied from a list may come with the backticks around it.
  const [name = '', argument, more] = text.toLowerCase().replaceAll('`', '').split(/\s+/, 3)
  const command = more === undefined && commands.find((known) => known.name === name)
  return command && (argument === undefined || command.argument?.pattern.test(argument))
    ? { name, argument }
    : undefined
}

export interface Reader {
  api: Api
  self: Identity
  commands: SurfaceContext['commands']
}

/** Undefined for an edit, a join or any other message that nobody wrote. */
export function incomingMessage(
  { api, self, commands }: Reader,
  message: SlackMessage,
  { channel, account = self.team_id }: { channel: string; account?: string | undefined },
): SurfaceMessage | undefined {
  const { ts, thread_ts, user, bot_id, channel_type, user_profile } = message
  const sender = user ?? bot_id
  if (sender === undefined || !WRITTEN_SUBTYPES.includes(message.subtype)) return undefined
  const { text, mentionsAgent } = readText(message.text, self)
  const quoted = message.attachments?.map((attached) => readAttached(attached, self)) ?? []
  const isBot = bot_id !== undefined || message.subtype === 'bot_message' || user === 'USLACKBOT'
  return {
    id: ts,
    account,
    channel,
    thread: thread_ts === ts ? undefined : thread_ts,
    isDirect: channel_type ? channel_type === 'im' : isDirectChannel(channel),
    sender: { id: sender, name: user_profile?.display_name || user_profile?.real_name || message.username },
    text: [withCommand(text, commands), ...quoted].filter(Boolean).join('\n\n'),
    mentionsAgent: mentionsAgent || message.type === 'app_mention',
    bot: isOwn(message, self) ? 'self' : isBot ? 'other' : undefined,
    files: message.files?.map((file) => incomingFile(api, file)),
    at: timeOf(ts),
  }
}
