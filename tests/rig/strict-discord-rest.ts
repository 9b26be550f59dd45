/** The routes of Discord's REST API that a bot like ours may call. */
import {
  checkBody,
  type Json,
  type Message,
  mustBe,
  newId,
  refuse,
  type World,
} from './strict-discord-world.ts'

export interface Call {
  method: string
  path: string
  query: URLSearchParams
  body: Json
  files: File[]
}

export interface Interaction {
  token: string
  /** The body of the callback. */
  ack?: Json
  answers: { content: string; isEphemeral: boolean }[]
}

interface Effects {
  dispatch(type: string, data: object): void
  announce(message: Message, nonce?: string): void
  attach(name: string, type: string, data: Uint8Array): Message['attachments'][number]
}

export function createRoutes(world: World, socketUrl: string, { dispatch, announce, attach }: Effects) {
  const state = {
    sessionLimit: { total: 1000, remaining: 1000, reset_after: 3_600_000, max_concurrency: 1 },
    listsMembers: true,
    /** From 2, the server takes larger uploads. */
    boostLevel: 0,
    /** The channels in which the bot lacks Read Message History. */
    unreadable: new Set<string>(),
    commands: [] as Json[],
    /** Clear it for "more than a few minutes later". */
    nonces: new Map<string, Message>(),
    /** The texts of posts and edits that were free to ping. */
    pings: [] as string[],
    interactions: new Map<string, Interaction>(),
  }

  function check({ body, files }: Call) {
    checkBody(body, files.length > 0)
    if (JSON.stringify(body.allowed_mentions) !== '{"parse":[]}') state.pings.push(body.content)
  }
  function unarchived(id: string) {
    if (world.channel(id).thread_metadata?.archived) refuse(400, 50083, 'Thread is archived')
  }
  function reopen(id: string) {
    const { thread_metadata: thread } = world.channel(id)
    if (thread?.locked) refuse(403, 160005, 'Thread is locked')
    if (thread) thread.archived = false
    return world.channel(id)
  }
  function own(channel: string, id: string) {
    unarchived(channel)
    const message = world.message(channel, id)
    return message.author.id === world.bot.id ? message : refuse(403, 50005, 'Another user’s message')
  }
  function answer(call: Call, token: string, isOriginal: boolean) {
    const interaction = state.interactions.get(token)
    if (!interaction?.ack) refuse(404, 10015, 'Unknown Webhook')
    check(call)
    const flags = isOriginal ? interaction.ack.data?.flags : call.body.flags
    interaction.answers.push({ content: call.body.content, isEphemeral: (flags & 64) > 0 })
    return {}
  }
  const inGuild = () => [...world.channels.values()].filter(({ guild_id }) => guild_id)
  const members = () => [...world.users.values()].filter(({ roles }) => roles).map(world.memberOf)

  const routes: Record<string, (call: Call, first: string, second: string) => unknown> = {
    'GET /gateway/bot': () => ({ url: socketUrl, shards: 1, session_start_limit: state.sessionLimit }),
    'GET /users/@me': () => world.plain(world.bot),
    'GET /users/@me/guilds': () => [{ id: world.guild }],
    'GET /users/:': (_, id) => world.plain(world.users.get(id) ?? refuse(404, 10013, 'Unknown User')),
    'POST /users/@me/channels': ({ body }) =>
      world.users.has(body.recipient_id)
        ? world.dmOf(body.recipient_id)
        : refuse(400, 50033, 'Invalid Recipient'),
    'GET /guilds/:/channels': () => inGuild().filter(({ thread_metadata }) => !thread_metadata),
    'GET /guilds/:/threads/active': () => ({
      threads: inGuild().filter(({ thread_metadata }) => thread_metadata?.archived === false),
      members: [],
    }),
    'GET /guilds/:': () => ({ id: world.guild, premium_tier: state.boostLevel }),
    'GET /guilds/:/roles': () => world.roles,
    'GET /guilds/:/members': ({ query }) =>
      state.listsMembers
        ? members()
            .filter(({ user }) => BigInt(user.id) > BigInt(query.get('after') ?? 0))
            .slice(0, Number(query.get('limit') ?? 1))
        : refuse(403, 50001, 'Missing Access'),
    'GET /guilds/:/members/:': (_, __, id) =>
      members().find(({ user }) => user.id === id) ?? refuse(404, 10007, 'Unknown Member'),
    'PUT /applications/:/commands'({ body }) {
      for (const { name, description } of body.flatMap((command) => [command, ...(command.options ?? [])]))
        mustBe(/^[-_a-z\d]{1,32}$/.test(name) && /^.{1,100}$/u.test(description), 'a command')
      state.commands = body
      return body
    },
    'GET /channels/:': (_, id) => world.channel(id),
    'PATCH /channels/:': ({ body }, id) =>
      JSON.stringify(body) === '{"archived":false}' ? reopen(id) : refuse(403, 50013, 'Missing Permissions'),
    'POST /channels/:/typing': (_, id) => void world.channel(id),
    'GET /channels/:/messages'({ query }, id) {
      const [limit, before] = [Number(query.get('limit') ?? 50), query.get('before')]
      mustBe(limit >= 1 && limit <= 100 && !query.has('after'), 'limit or after')
      if (world.channel(id).type === 15) refuse(400, 50024, 'Cannot execute action on this channel type')
      if (state.unreadable.has(id)) return []
      return world.messages
        .filter((message) => message.channel_id === id && (!before || BigInt(message.id) < BigInt(before)))
        .slice(-limit)
        .reverse()
    },
    'GET /channels/:/messages/:': (_, channel, id) =>
      state.unreadable.has(channel)
        ? refuse(403, 50001, 'Missing Access')
        : world.message(world.channel(channel).id, id),
    async 'POST /channels/:/messages'(call, id) {
      const { content = '', components = [], flags, nonce, enforce_nonce } = call.body
      const maxMiB = world.channel(id).guild_id ? [10, 10, 50, 100][state.boostLevel] : 10
      if (call.files.some(({ size }) => size > maxMiB * 2 ** 20))
        refuse(413, 40005, 'Request entity too large')
      check(call)
      if (enforce_nonce && state.nonces.has(nonce)) return state.nonces.get(nonce)
      reopen(id)
      const attachments = []
      for (const file of call.files)
        attachments.push(
          attach(file.name.replaceAll(' ', '_'), file.type, new Uint8Array(await file.arrayBuffer())),
        )
      const message = world.addMessage(id, world.bot, content, { components, attachments, flags })
      state.nonces.set(nonce, message)
      announce(message, nonce)
      return { ...message, nonce }
    },
    'PATCH /channels/:/messages/:'(call, channel, id) {
      const message = own(channel, id)
      check(call)
      const { content, components = message.components } = call.body
      dispatch('MESSAGE_UPDATE', Object.assign(message, { content: content.trim(), components }))
      return message
    },
    'DELETE /channels/:/messages/:': (_, channel, id) =>
      void world.messages.splice(world.messages.indexOf(own(channel, id)), 1),
    'POST /channels/:/messages/:/threads'({ body }, channel, id) {
      if (world.channel(channel).type !== 0) refuse(400, 50024, 'Cannot execute action on this channel type')
      world.message(channel, id)
      mustBe(body.name.length >= 1 && body.name.length <= 100 && body.name.isWellFormed(), 'name')
      if (world.channels.has(id)) refuse(400, 160004, 'A thread has already been created for this message')
      const thread = world.addThread(channel, body.name, id)
      dispatch('THREAD_CREATE', thread)
      announce(world.addMessage(id, world.bot, '', { type: 21, id: newId() }))
      return thread
    },
    'POST /interactions/:/:/callback'({ body }, _, token) {
      const interaction = state.interactions.get(token) ?? refuse(404, 10062, 'Unknown interaction')
      if (interaction.ack) refuse(400, 40060, 'Interaction has already been acknowledged')
      interaction.ack = body
    },
    'POST /webhooks/:/:': (call, _, token) => answer(call, token, false),
    'PATCH /webhooks/:/:/messages/@original': (call, _, token) => answer(call, token, true),
  }

  function perform(call: Call) {
    const ids = call.path.match(/\d{17,}/g) ?? []
    const route = routes[`${call.method} ${call.path.replace(/\d{17,}/g, ':')}`]
    return route ? route(call, ids[0] ?? '', ids[1] ?? '') : refuse(404, 0, '404: Not Found')
  }
  return { state, perform }
}
