/** Turns one of Discord's messages into the gateway's. */
import { type APIGuildMember, type APIMessage, type APIRole, MessageType } from '@discordjs/core'
import type { SurfaceMessage } from '@turnkeep/contracts'
import type { Bot } from './bot.ts'
import type { Location } from './channels.ts'
import { toFile } from './files.ts'
import { nameOf } from './people.ts'

export type Message = APIMessage & { member?: Pick<APIGuildMember, 'roles' | 'nick'> }

/** The other types are Discord's own notes, such as of a pin or a new thread. */
const WRITTEN = [
  MessageType.Default,
  MessageType.Reply,
  MessageType.ChatInputCommand,
  MessageType.ContextMenuCommand,
]
const MENTION = /<(@!?|@&|#)(\d+)>( ?)/g

/** Leaves out the mentions in `own`, and puts names in place of other ids. */
function readContent(bot: Bot, { content, mentions }: Message, roles: APIRole[], own: string[]): string {
  return content.replace(MENTION, (written, kind: string, id: string, space: string) => {
    if (own.includes(id)) return ''
    const user = mentions.find((mentioned) => mentioned.id === id)
    const name = user ? nameOf(user) : (roles.find((role) => role.id === id)?.name ?? bot.channels.nameOf(id))
    return name === undefined ? written : `${kind[0]}${name}${space}`
  })
}

/** Bots often say all in embeds. A person's are only previews of links. */
function readEmbeds({ author, embeds }: Message): (string | undefined)[] {
  return (author.bot ? embeds : []).flatMap(({ title, description, fields = [] }) => [
    title,
    description,
    ...fields.map(({ name, value }) => `${name}: ${value}`),
  ])
}

/** Undefined for what nobody wrote, and for what Discord has blanked for want of the intent. */
export async function toIncoming(
  bot: Bot,
  message: Message,
  location: Location,
  signal?: AbortSignal,
): Promise<SurfaceMessage | undefined> {
  if (!WRITTEN.includes(message.type)) return undefined
  const { id, author, member, mentions, mention_roles, referenced_message, message_snapshots = [] } = message
  const self = await bot.people.self(signal)
  const roles =
    location.account && mention_roles.length > 0 ? await bot.people.roles(location.account, signal) : []
  // Discord gives each bot a role of its name, and people pick that from the list by mistake.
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
