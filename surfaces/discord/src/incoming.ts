/** Turns one of Discord's messages into the gateway's. */
import {
  type APIAttachment,
  type APIGuildMember,
  type APIMessage,
  type APIRole,
  MessageType,
} from '@discordjs/core'
import type { IncomingFile, SurfaceMessage } from '@turnkeep/contracts'
import type { Bot } from './bot.ts'
import type { Location } from './channels.ts'
import { nameOf } from './people.ts'

const CDN_ORIGINS = ['https://cdn.discordapp.com', 'https://media.discordapp.net']
const MAX_REDIRECTS = 3

/** Follows redirects only to Discord's own hosts. The links are signed, so no token is sent. */
async function download(link: string, origins: string[], signal: AbortSignal): Promise<Response> {
  let url = new URL(link)
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    if (!origins.includes(url.origin)) throw new Error(`${url.host} is not one of Discord’s hosts.`)
    const response = await fetch(url, { signal, redirect: 'manual' })
    const location = response.headers.get('location')
    if (response.status < 300 || response.status > 399 || !location) return response
    await response.body?.cancel()
    url = new URL(location, url)
  }
  throw new Error('Its link redirects too often.')
}

function toFile(attachment: APIAttachment, apiUrl: string | undefined): IncomingFile {
  const origins = apiUrl ? [...CDN_ORIGINS, new URL(apiUrl).origin] : CDN_ORIGINS
  return {
    name: attachment.filename,
    mediaType: attachment.content_type?.split(';')[0],
    bytes: attachment.size,
    fetch: (signal) => download(attachment.url, origins, signal),
  }
}

export type Message = APIMessage & { member?: Pick<APIGuildMember, 'roles' | 'nick'> }

/** The types that someone wrote. The others are Discord's own notices, such as of a pin or a new thread. */
const WRITTEN_TYPES = [
  MessageType.Default,
  MessageType.Reply,
  MessageType.ChatInputCommand,
  MessageType.ContextMenuCommand,
]
const MENTION = /<(@!?|@&|#)(\d+)>( ?)/g

/** Removes mentions of the ids in `ownIds`, and replaces other mentions with names. */
function readContent(bot: Bot, { content, mentions }: Message, roles: APIRole[], ownIds: string[]): string {
  return content.replace(MENTION, (written, kind: string, id: string, space: string) => {
    if (ownIds.includes(id)) return ''
    const user = mentions.find((mentioned) => mentioned.id === id)
    const name = user ? nameOf(user) : (roles.find((role) => role.id === id)?.name ?? bot.channels.nameOf(id))
    return name === undefined ? written : `${kind[0]}${name}${space}`
  })
}

/** Reads a bot's embeds, as bots often put their whole message there. A person's embeds are only link previews. */
function readEmbeds({ author, embeds }: Message): (string | undefined)[] {
  return (author.bot ? embeds : []).flatMap(({ title, description, fields = [] }) => [
    title,
    description,
    ...fields.map(({ name, value }) => `${name}: ${value}`),
  ])
}

/**
 * Undefined for Discord's own notices, and for a message that is blank because the bot lacks the Message Content
 * intent.
 */
export async function toIncoming(
  bot: Bot,
  message: Message,
  location: Location,
  signal?: AbortSignal,
): Promise<SurfaceMessage | undefined> {
  if (!WRITTEN_TYPES.includes(message.type)) return undefined
  const { id, author, member, mentions, mention_roles, referenced_message, message_snapshots = [] } = message
  const self = await bot.people.self(signal)
  const roles =
    location.account && mention_roles.length > 0 ? await bot.people.roles(location.account, signal) : []
  // Discord gives each bot a role with the bot's name, and people mention that role by mistake.
  const ownRole = roles.find(({ id, tags }) => tags?.bot_id === self && mention_roles.includes(id))
  const mentionsAgent =
    ownRole !== undefined ||
    mentions.some((user) => user.id === self) ||
    referenced_message?.author.id === self

  const forwarded = message_snapshots.map((snapshot) => snapshot.message)
  const text = [
    readContent(bot, message, roles, ownRole ? [self, ownRole.id] : [self]).trim(),
    ...forwarded.map(({ content }) => content.replace(/^(?=.)/gm, '> ')),
    ...readEmbeds(message),
  ]
    .filter(Boolean)
    .join('\n')
  const files = [message, ...forwarded]
    .flatMap(({ attachments }) => attachments)
    .map((attachment) => toFile(attachment, bot.context.options.apiUrl))
  if (!text && files.length === 0 && !mentionsAgent) return undefined

  const isBot = author.bot || author.system || message.webhook_id !== undefined
  return {
    ...location,
    id,
    sender: { id: author.id, name: nameOf(author, member) },
    text,
    mentionsAgent,
    bot: author.id === self ? 'self' : isBot ? 'other' : undefined,
    files,
    at: new Date(message.timestamp),
  }
}
