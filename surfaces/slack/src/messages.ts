/** Converts a Slack message, from an event or from history, to the gateway's form. */
import type { IncomingFile, SurfaceContext, SurfaceMessage, SurfaceQuote } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Api, Identity } from './api.ts'
import { Attachment, Blocks, lenient, readAttachment, readBody, type Shown } from './attachments.ts'
import { incomingFile, SlackFile } from './files.ts'
import { readMrkdwn } from './mrkdwn.ts'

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
  user_team: lenient(z.string()),
  team: lenient(z.string()),
  bot_profile: lenient(z.object({ name: lenient(z.string()) })),
  edited: lenient(z.object({ ts: z.string().regex(/^\d{1,11}(\.\d+)?$/), user: lenient(z.string()) })),
  blocks: Blocks,
  attachments: lenient(z.array(Attachment.catch({}))),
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

/** A deleted file stays in its message as a tombstone. */
function filesOf({ api }: Reader, files: readonly SlackFile[]): IncomingFile[] {
  return files.filter(({ mode }) => mode !== 'tombstone').map((file) => incomingFile(api, file))
}

/** A mention in what is quoted does not address the agent. */
function toQuote(
  reader: Reader,
  { author_id: id, author_name, author_subname }: Attachment,
  { kind, mrkdwn, files }: Shown & { kind: 'forward' | 'preview' },
): SurfaceQuote {
  const quote = { kind, text: readMrkdwn(mrkdwn).text, files: filesOf(reader, files) }
  if (kind === 'preview') return quote
  const name = author_name ?? author_subname
  const { user_id, bot_id } = reader.self
  const bot = id === undefined || id.startsWith('B') ? 'other' : undefined
  const sender = (id ?? name) === undefined ? undefined : { id: id ?? '', name }
  return { ...quote, sender, bot: id !== undefined && [user_id, bot_id].includes(id) ? 'self' : bot }
}

/** Undefined for a join or any other message that nobody wrote. */
export function incomingMessage(
  reader: Reader,
  message: SlackMessage,
  { channel, account = reader.self.team_id }: { channel: string; account?: string | undefined },
): SurfaceMessage | undefined {
  const { self, commands } = reader
  const { ts, thread_ts, user, bot_id, channel_type, user_profile, edited, attachments = [] } = message
  const sender = user ?? bot_id
  if (sender === undefined || !WRITTEN_SUBTYPES.includes(message.subtype)) return undefined
  const isBot = bot_id !== undefined || message.subtype === 'bot_message' || user === 'USLACKBOT'
  const body = readBody(message.text, message.blocks)
  const { text, mentionsAgent } = readMrkdwn(body.mrkdwn, self.user_id)
  const own: Shown[] = []
  const quotes: SurfaceQuote[] = []
  for (const attachment of attachments) {
    const { kind, ...shown } = readAttachment(attachment, isBot)
    if (kind === 'own') own.push(shown)
    else if (shown.mrkdwn !== '' || shown.files.length > 0)
      quotes.push(toQuote(reader, attachment, { kind, ...shown }))
  }
  const name =
    user_profile?.display_name || user_profile?.real_name || message.username || message.bot_profile?.name
  const team = message.user_team ?? message.team
  return {
    id: ts,
    account,
    channel,
    thread: thread_ts === ts ? undefined : thread_ts,
    isDirect: channel_type ? channel_type === 'im' : isDirectChannel(channel),
    sender: { id: sender, name },
    text: [withCommand(text, commands), ...own.map(({ mrkdwn }) => readMrkdwn(mrkdwn).text)]
      .filter(Boolean)
      .join('\n\n'),
    mentionsAgent:
      mentionsAgent || message.type === 'app_mention' || message.text.includes(`<@${self.user_id}>`),
    bot: isOwn(message, self) ? 'self' : isBot ? 'other' : undefined,
    isGuest: team !== undefined && self.team_id !== undefined && team !== self.team_id,
    files: filesOf(reader, [...(message.files ?? []), ...[body, ...own].flatMap(({ files }) => files)]),
    quotes,
    at: timeOf(ts),
    editedAt: edited && timeOf(edited.ts),
  }
}
