/** One Discord server with a bot in it, and the rules that Discord keeps for messages. */

// biome-ignore lint/suspicious/noExplicitAny: the fake reads whatever JSON it is sent
export type Json = any

export interface User {
  id: string
  username: string
  bot?: boolean
  /** Undefined for someone who is not in the server. */
  roles?: string[] | undefined
}

export interface Channel {
  id: string
  type: number
  name?: string
  guild_id?: string
  parent_id?: string
  recipient?: string
  last_message_id?: string
  thread_metadata?: { archived: boolean; locked: boolean }
}

export interface Message {
  id: string
  channel_id: string
  type: number
  author: User
  content: string
  components: { components: { custom_id: string; label: string }[] }[]
  attachments: { id: string; filename: string; size: number; url: string; content_type: string }[]
  [field: string]: unknown
}

export class Refusal extends Error {
  readonly status: number
  readonly code: number

  constructor(status: number, code: number, message: string) {
    super(message)
    this.status = status
    this.code = code
  }
}

export function refuse(status: number, code: number, message: string): never {
  throw new Refusal(status, code, message)
}

export function mustBe(isValid: unknown, what: string) {
  if (!isValid) refuse(400, 50035, `Invalid Form Body: ${what}`)
}

let lastId = 0n

/** Ids rise, and begin with their time. */
export function newId() {
  const now = BigInt(Date.now() - 1_420_070_400_000) << 22n
  lastId = now > lastId ? now : lastId + 1n
  return String(lastId)
}

export function checkBody({ content = '', components = [], nonce = '' }: Json, hasFile: boolean) {
  mustBe(content.length <= 2000, 'content is over 2000 characters')
  mustBe(content.isWellFormed(), 'content has half a character')
  mustBe(nonce.length <= 25, 'nonce is over 25 characters')
  if (!content.trim() && !hasFile) refuse(400, 50006, 'Cannot send an empty message')
  const buttons = components.flatMap((row: Json) => row.components)
  for (const row of components)
    mustBe(row.type === 1 && row.components.length >= 1 && row.components.length <= 5, 'a row of buttons')
  for (const { custom_id, label } of buttons)
    mustBe(custom_id.length <= 100 && label.length <= 80, 'a button')
  mustBe(new Set(buttons.map(({ custom_id }: Json) => custom_id)).size === buttons.length, 'custom_id twice')
}

export function createWorld() {
  const [guild, botRole] = [newId(), newId()]
  const bot: User = { id: newId(), username: 'Keeper', bot: true, roles: [botRole] }
  const users = new Map([[bot.id, bot]])
  const roles: Json[] = [
    { id: guild, name: '@everyone' },
    { id: botRole, name: 'Keeper', tags: { bot_id: bot.id } },
  ]
  const channels = new Map<string, Channel>()
  const messages: Message[] = []
  const plain = ({ roles: _, ...user }: User) => user

  function addChannel(fields: Omit<Channel, 'id'> & { id?: string }) {
    const channel = { id: newId(), ...fields }
    channels.set(channel.id, channel)
    return channel
  }

  function contentOf(content: string) {
    const idsOf = (pattern: RegExp) => Array.from(content.matchAll(pattern), ([, id]) => id as string)
    return {
      content: content.trim(),
      mentions: idsOf(/<@!?(\d+)>/g).flatMap((id) => (users.has(id) ? [plain(users.get(id) as User)] : [])),
      mention_roles: idsOf(/<@&(\d+)>/g),
    }
  }

  return {
    contentOf,
    guild,
    bot,
    botRole,
    token: `${Buffer.from(bot.id).toString('base64url')}.fake.${newId()}`,
    users,
    roles,
    channels,
    messages,
    plain,
    addChannel,
    memberOf: (user: User) => ({ user: plain(user), roles: user.roles, nick: null }),
    channel: (id: string) => channels.get(id) ?? refuse(404, 10003, 'Unknown Channel'),
    message: (channel: string, id: string) =>
      messages.find((message) => message.id === id && message.channel_id === channel) ??
      refuse(404, 10008, 'Unknown Message'),
    dmOf: (recipient: string) =>
      [...channels.values()].find((channel) => channel.recipient === recipient) ??
      addChannel({ type: 1, recipient }),
    addThread: (parent_id: string, name: string, id = newId()) =>
      addChannel({
        id,
        type: 11,
        name,
        guild_id: guild,
        parent_id,
        thread_metadata: { archived: false, locked: false },
      }),
    addMessage(channel_id: string, author: User, content: string, fields: object = {}) {
      const message: Message = {
        id: newId(),
        channel_id,
        type: 0,
        author: plain(author),
        ...contentOf(content),
        timestamp: new Date().toISOString(),
        edited_timestamp: null,
        components: [],
        attachments: [],
        embeds: [],
        ...fields,
      }
      messages.push(message)
      Object.assign(channels.get(channel_id) ?? {}, { last_message_id: message.id })
      return message
    },
  }
}

export type World = ReturnType<typeof createWorld>
