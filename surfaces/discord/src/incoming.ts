/** Turns one of Discord's messages into the gateway's. */
import {
  type APIGuildMember,
  type APIMessage,
  type APIRole,
  RESTJSONErrorCodes as Code,
  MessageType,
} from '@discordjs/core'
import type { IncomingFile, SurfaceMessage, SurfaceQuote } from '@turnkeep/contracts'
import type { Bot } from './bot.ts'
import type { Location } from './channels.ts'
import { ignoring } from './errors.ts'
import { originsOf, toFile } from './files.ts'
import { nameOf } from './people.ts'
import { type Extras, linesOf, readEmbed, readExtras } from './shown.ts'

export type Message = APIMessage & { member?: Pick<APIGuildMember, 'roles' | 'nick'> }

/** What a message and a forward's snapshot of one have in common. */
type Body = Extras & Partial<Pick<APIMessage, 'content' | 'mentions' | 'embeds' | 'attachments'>>

interface Reader {
  bot: Bot
  self: string
  roles: APIRole[]
}

/** The types that someone wrote. The others are Discord's own notices, such as of a pin or a new thread. */
const WRITTEN_TYPES = [
  MessageType.Default,
  MessageType.Reply,
  MessageType.ChatInputCommand,
  MessageType.ContextMenuCommand,
]
const MENTION = /<(@!?|@&|#)(\d+)>( ?)/g

/** Removes mentions of the ids in `ownIds`, and replaces other mentions with names. */
function readMentions(
  { bot, roles }: Reader,
  text: string,
  { mentions = [] }: Body,
  ownIds: string[],
): string {
  return text.replace(MENTION, (written, kind: string, id: string, space: string) => {
    if (ownIds.includes(id)) return ''
    const user = mentions.find((mentioned) => mentioned.id === id)
    const name = user ? nameOf(user) : (roles.find((role) => role.id === id)?.name ?? bot.channels.nameOf(id))
    return name === undefined ? written : `${kind[0]}${name}${space}`
  })
}

/** A bot often puts its whole message in embeds, which `ownsEmbeds` says. A person's embeds are previews of links. */
function readBody(
  reader: Reader,
  body: Body,
  { ownsEmbeds, ownIds = [] }: { ownsEmbeds: boolean; ownIds?: string[] },
): { text: string; files: IncomingFile[]; previews: SurfaceQuote[] } {
  const origins = originsOf(reader.bot.context.options.apiUrl)
  const embeds = (body.embeds ?? []).map((embed) => readEmbed(embed, origins))
  const parts = [...(ownsEmbeds ? embeds : []), readExtras(body, origins)]
  const text = linesOf([body.content, ...parts.map((part) => part.text)])
  // An embed or a component may show one of the attachments, by a link with another signature.
  const uploads = [...(body.attachments ?? []), ...parts.flatMap((part) => part.uploads)].filter(
    ({ url }, index, all) =>
      all.findIndex((other) => other.url.split('?')[0] === url.split('?')[0]) === index,
  )
  return {
    text: readMentions(reader, text, body, ownIds).trim(),
    files: uploads.map((upload) => toFile(upload, origins)),
    previews: ownsEmbeds
      ? []
      : embeds.flatMap(({ text }) => (text ? [{ kind: 'preview' as const, text }] : [])),
  }
}

/** The message with what it forwards and previews, but without what it replies to. */
function readMessage(
  reader: Reader,
  message: Message,
  ownIds: string[],
): Pick<SurfaceMessage, 'id' | 'sender' | 'bot' | 'text'> & {
  files: IncomingFile[]
  quotes: SurfaceQuote[]
} {
  const { id, author, member, webhook_id, message_snapshots = [] } = message
  const isBot = author.bot === true || author.system === true || webhook_id !== undefined
  const { previews, ...body } = readBody(reader, message, { ownsEmbeds: isBot, ownIds })
  // Discord does not say who wrote a forwarded message.
  const forwards = message_snapshots.map((snapshot): SurfaceQuote => {
    const { text, files } = readBody(reader, snapshot.message, { ownsEmbeds: true })
    return { kind: 'forward', text, files }
  })
  return {
    ...body,
    id,
    sender: { id: author.id, name: nameOf(author, member) },
    bot: author.id === reader.self ? 'self' : isBot ? 'other' : undefined,
    quotes: [...forwards, ...previews],
  }
}

/** Discord gives null for a message that was deleted, and leaves the field out if it did not look the message up. */
async function findRepliedTo({ api }: Bot, message: Message, signal?: AbortSignal): Promise<Message | null> {
  const { referenced_message: given, message_reference: reference, channel_id: channel } = message
  if (given !== undefined || !reference?.message_id) return given ?? null
  const fetching = api.channels.getMessage(channel, reference.message_id, { signal })
  return (
    (await fetching.catch(ignoring(Code.UnknownMessage, Code.MissingAccess, Code.MissingPermissions))) ?? null
  )
}

function quoteReply(reader: Reader, repliedTo: Message | null): SurfaceQuote[] {
  if (!repliedTo) return [{ kind: 'reply', text: '', note: 'It was deleted, or cannot be read.' }]
  const { quotes, ...quote } = readMessage(reader, repliedTo, [])
  const isBlank = quote.text === '' && quote.files.length + quotes.length === 0
  const note = isBlank ? 'Discord did not give its content.' : undefined
  return [
    { ...quote, kind: 'reply', note },
    ...quotes.map((inner): SurfaceQuote => ({ ...inner, nested: true })),
  ]
}

/**
 * Undefined for Discord's own notices, and for a message that is blank because the bot lacks the Message Content
 * intent. A blank one that was edited is kept: the edit may have removed the mention.
 */
export async function toIncoming(
  bot: Bot,
  message: Message,
  location: Location,
  signal?: AbortSignal,
): Promise<SurfaceMessage | undefined> {
  if (!WRITTEN_TYPES.includes(message.type)) return undefined
  const { mentions, mention_roles, edited_timestamp: editedAt } = message
  const self = await bot.people.self(signal)
  const roles =
    location.account && mention_roles.length > 0 ? await bot.people.roles(location.account, signal) : []
  const reader = { bot, self, roles }
  const repliedTo =
    message.type === MessageType.Reply || message.referenced_message
      ? await findRepliedTo(bot, message, signal)
      : undefined
  // Discord gives each bot a role with the bot's name, and people mention that role by mistake.
  const ownRole = roles.find(({ id, tags }) => tags?.bot_id === self && mention_roles.includes(id))
  const mentionsAgent =
    ownRole !== undefined || mentions.some((user) => user.id === self) || repliedTo?.author.id === self

  const { quotes, ...read } = readMessage(reader, message, ownRole ? [self, ownRole.id] : [self])
  if (!read.text && read.files.length + quotes.length === 0 && !mentionsAgent && !editedAt) return undefined
  return {
    ...location,
    ...read,
    mentionsAgent,
    quotes: [...(repliedTo === undefined ? [] : quoteReply(reader, repliedTo)), ...quotes],
    at: new Date(message.timestamp),
    editedAt: editedAt ? new Date(editedAt) : undefined,
  }
}
