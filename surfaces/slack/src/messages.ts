/** A Slack message, from an event or from history, as the gateway wants it. */
import type { SurfaceContext, SurfaceMessage } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Api, Identity } from './api.ts'
import { incomingFile, SlackFile } from './files.ts'

/** An odd field must not cost the message. */
const lax = <T extends z.ZodType>(field: T) => field.optional().catch(undefined)

const Line = lax(z.string())

/** A forwarded message, or what a monitoring bot reports. */
const Attached = z.object({ pretext: Line, title: Line, text: Line, fallback: Line })

export const SlackMessage = z.object({
  ts: z.string(),
  thread_ts: lax(z.string()),
  type: lax(z.string()),
  subtype: lax(z.string()),
  text: z.string().catch(''),
  user: lax(z.string()),
  bot_id: lax(z.string()),
  username: lax(z.string()),
  channel_type: lax(z.string()),
  user_profile: lax(z.object({ display_name: lax(z.string()), real_name: lax(z.string()) })),
  streaming_state: lax(z.string()),
  attachments: lax(z.array(Attached)),
  files: lax(z.array(SlackFile)),
  metadata: lax(z.object({ event_payload: lax(z.object({ key: lax(z.string()) })) })),
})
export type SlackMessage = z.infer<typeof SlackMessage>

/** The rest are edits, deletions, joins and the like. */
const WRITTEN = [undefined, 'file_share', 'thread_broadcast', 'me_message', 'bot_message']

export const timeOf = (ts: string): Date => new Date(Number(ts) * 1000)

export const isDirectChannel = (channel: string): boolean => channel.startsWith('D')

export function isOwn({ user, bot_id }: SlackMessage, self: Identity): boolean {
  return user === self.user_id || (bot_id !== undefined && bot_id === self.bot_id)
}

const ENTITIES: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&amp;': '&' }

export function unescapeMrkdwn(text: string): string {
  return text.replace(/&(?:lt|gt|amp);/g, (entity) => ENTITIES[entity] ?? entity)
}

function readable(target: string, label: string | undefined): string {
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
      if (target !== `@${self.user_id}`) return readable(target, label) + after
      mentionsAgent = true
      return ''
    },
  )
  return { text: unescapeMrkdwn(text).trim(), mentionsAgent }
}

/** As a quotation, in which a mention addresses nobody. */
function readAttached(
  { pretext, title, text, fallback = '' }: z.infer<typeof Attached>,
  self: Identity,
): string {
  const { text: plain } = readText([pretext, title, text].filter(Boolean).join('\n') || fallback, self)
  return plain.replace(/^(?=.)/gm, '> ')
}

/** Slack keeps what begins with a slash for itself, and has no slash commands in threads. */
function withCommand(text: string, commands: SurfaceContext['commands']): string {
  return commands.some(({ name }) => text.toLowerCase() === `!${name}`)
    ? `/${text.slice(1).toLowerCase()}`
    : text
}

export interface Reader {
  api: Api
  self: Identity
  commands: SurfaceContext['commands']
}

/** Undefined for what nobody wrote. */
export function incomingMessage(
  { api, self, commands }: Reader,
  message: SlackMessage,
  { channel, account = self.team_id }: { channel: string; account?: string | undefined },
): SurfaceMessage | undefined {
  const { ts, thread_ts, user, bot_id, channel_type, user_profile } = message
  const sender = user ?? bot_id
  if (sender === undefined || !WRITTEN.includes(message.subtype)) return undefined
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
