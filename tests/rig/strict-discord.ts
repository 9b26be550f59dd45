/** A Discord on loopback that refuses what the real one refuses, and lets a test play its people and its faults. */
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { type Call, createRoutes, type Interaction } from './strict-discord-rest.ts'
import { serveSocket } from './strict-discord-socket.ts'
import { createWorld, type Message, newId, Refusal, type User } from './strict-discord-world.ts'
import { until } from './until.ts'

/** For each kind of write in each channel. Discord's window is longer. */
const BUCKET = { limit: 5, ms: 1000 }

export interface Request extends Call {
  status?: number
  /** Does it and answers. */
  accept(): Promise<void>
  /** Does it and never answers. */
  store(): Promise<unknown>
  refuse(status: number, code?: number, message?: string): void
  limit(seconds: number): void
}

async function readCall(incoming: IncomingMessage, { pathname, searchParams }: URL): Promise<Call> {
  const raw = await buffer(incoming)
  const type = incoming.headers['content-type'] ?? ''
  const form = type.startsWith('multipart/')
    ? await new Response(raw, { headers: { 'content-type': type } }).formData()
    : undefined
  return {
    method: incoming.method ?? '',
    path: decodeURIComponent(pathname).replace('/api/v10', ''),
    query: searchParams,
    body: JSON.parse(String(form?.get('payload_json') ?? raw) || '{}'),
    files: [...(form?.values() ?? [])].filter((value) => typeof value !== 'string'),
  }
}

export async function startDiscord({ hostname = '127.0.0.1' } = {}) {
  const world = createWorld()
  const { bot, guild, token } = world
  const server = createServer(
    (incoming, response) => void serve(incoming, response).catch(() => response.destroy()),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const host = `${hostname}:${(server.address() as AddressInfo).port}`

  const requests: Request[] = []
  const scripts: { matches(call: Call): unknown; run(request: Request): unknown }[] = []
  const buckets = new Map<string, { used: number; resetAt: number }>()
  const downloads: IncomingHttpHeaders[] = []
  /** By URL: its bytes, or where it redirects to. */
  const cdn = new Map<string, Uint8Array | string>()
  /** By URL: its download waits for this. */
  const gates = new Map<string, Promise<unknown>>()
  const listeners: ((message: Message) => void)[] = []

  const gateway = serveSocket(server, {
    token,
    url: `ws://${host}`,
    ready: () => ({
      v: 10,
      user: world.plain(bot),
      application: { id: bot.id },
      guilds: [{ id: guild, unavailable: true }],
    }),
    guild() {
      const all = [...world.channels.values()].filter(({ guild_id }) => guild_id)
      const channels = all.filter((one) => !one.thread_metadata).map(({ guild_id: _, ...channel }) => channel)
      return {
        id: guild,
        roles: world.roles,
        channels,
        threads: all.filter((one) => one.thread_metadata?.archived === false),
      }
    },
  })

  function announce(message: Message, nonce?: string, type = 'MESSAGE_CREATE') {
    const { guild_id } = world.channel(message.channel_id)
    const member = { roles: world.users.get(message.author.id)?.roles ?? [] }
    const event = { ...message, nonce, ...(guild_id && { guild_id, member }) }
    const isReadable = !guild_id || message.author.id === bot.id || message.content.includes(`<@${bot.id}>`)
    const blank = isReadable ? event : { ...event, content: '', attachments: [], embeds: [] }
    gateway.dispatch(type, event, guild_id ? 1 << 9 : 1 << 12, blank)
    if (type === 'MESSAGE_CREATE') for (const listener of listeners) listener(message)
  }

  function attach(filename: string, content_type: string, data: Uint8Array | string) {
    const id = newId()
    const url = `http://${host}/attachments/${id}`
    cdn.set(url, data)
    return { id, filename, content_type, size: data.length, url }
  }

  const { state, perform } = createRoutes(world, `ws://${host}`, {
    dispatch: gateway.dispatch,
    announce,
    attach,
  })

  /** Sets the headers of its bucket, and gives the seconds to wait if that is empty. */
  function charge({ method, path }: Call, response: ServerResponse) {
    const [place] = path.match(/^\/channels\/\d+\/messages/) ?? []
    if (!place || method === 'GET') return 0
    const key = `${method} ${path.replace(/(?<=messages\/)\d+/, '')}`
    const known = buckets.get(key)
    const bucket = known && known.resetAt > Date.now() ? known : { used: 0, resetAt: Date.now() + BUCKET.ms }
    buckets.set(key, bucket)
    const seconds = Math.max(1, bucket.resetAt - Date.now()) / 1000
    response.setHeader('x-ratelimit-limit', BUCKET.limit)
    response.setHeader('x-ratelimit-remaining', Math.max(0, BUCKET.limit - ++bucket.used))
    response.setHeader('x-ratelimit-reset-after', seconds)
    return bucket.used > BUCKET.limit ? seconds : 0
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const url = new URL(incoming.url ?? '', `http://${host}`)
    const file = cdn.get(url.href)
    if (file) {
      downloads.push(incoming.headers)
      await gates.get(url.href)
      return void (typeof file === 'string'
        ? response.writeHead(302, { location: file }).end()
        : response.end(file))
    }
    const call = await readCall(incoming, url)
    function respond(status: number, body?: unknown, headers = {}) {
      request.status = status
      response.writeHead(status, body ? { 'content-type': 'application/json', ...headers } : {})
      response.end(JSON.stringify(body))
    }
    const request: Request = {
      ...call,
      store: async () => perform(call),
      refuse: (status, code = 0, message = 'No') => respond(status, { code, message }),
      limit: (seconds) =>
        respond(429, { retry_after: seconds, global: false }, { 'retry-after': Math.ceil(seconds) }),
      async accept() {
        try {
          const result = await perform(call)
          respond(result ? 200 : 204, result)
        } catch (error) {
          if (!(error instanceof Refusal)) throw error
          request.refuse(error.status, error.code, error.message)
        }
      },
    }
    requests.push(request)
    const needsToken = !/^\/(interactions|webhooks)\//.test(call.path)
    if (needsToken && incoming.headers.authorization !== `Bot ${token}`)
      return request.refuse(401, 0, '401: Unauthorized')
    const script = scripts.findLast(({ matches }) => matches(call))
    if (script) return void (await script.run(request))
    const wait = charge(call, response)
    return wait ? request.limit(wait) : request.accept()
  }

  /** Takes over the calls that match, until the result is called. */
  function script(matches: (call: Call) => unknown, run: (request: Request) => unknown) {
    const entry = { matches, run }
    scripts.push(entry)
    return () => void scripts.splice(scripts.indexOf(entry), 1)
  }

  function say(channel: string, user: User, content: string, fields?: object) {
    const { thread_metadata: thread } = world.channel(channel)
    if (thread) thread.archived = false
    const message = world.addMessage(channel, user, content, fields)
    announce(message)
    return message
  }

  function interact(channelId: string, user: User, fields: object) {
    const channel = world.channel(channelId)
    const interaction: Interaction = { token: newId(), answers: [] }
    state.interactions.set(interaction.token, interaction)
    const actor = channel.guild_id
      ? { guild_id: guild, member: world.memberOf(user) }
      : { user: world.plain(user) }
    const event = {
      id: newId(),
      application_id: bot.id,
      token: interaction.token,
      channel,
      ...actor,
      ...fields,
    }
    gateway.dispatch('INTERACTION_CREATE', event)
    return interaction
  }

  const postsIn = (channel: string) =>
    world.messages.filter((one) => one.channel_id === channel && one.author.id === bot.id && one.type === 0)
  const labelsOf = ({ components }: Message) =>
    components.flatMap((row) => row.components.map(({ label }) => label))

  return {
    world,
    gateway,
    state,
    requests,
    downloads,
    cdn,
    gates,
    attach,
    script,
    say,
    postsIn,
    labelsOf,
    /** A surface that admits all channels and DMs. */
    config: (settings: object = {}) => ({
      type: 'discord',
      botToken: token,
      apiUrl: `http://${host}/api`,
      allow: { channels: '*', users: '*' },
      burst: 'off',
      ...settings,
    }),
    user(username: string, fields: Partial<User> = {}) {
      const user = { id: newId(), username, roles: [], ...fields }
      world.users.set(user.id, user)
      return user
    },
    role: (name: string) => world.roles[world.roles.push({ id: newId(), name }) - 1].id as string,
    channel(type = 0) {
      const channel = world.addChannel({ type, name: 'general', guild_id: guild, parent_id: newId() })
      gateway.dispatch('CHANNEL_CREATE', channel)
      return channel.id
    },
    dm: (user: User) => world.dmOf(user.id).id,
    mention: (channel: string, user: User, text: string, fields?: object) =>
      say(channel, user, `<@${bot.id}> ${text}`, fields),
    reply: (to: Message, user: User, content: string) =>
      say(to.channel_id, user, content, {
        type: 19,
        message_reference: { message_id: to.id },
        referenced_message: to,
      }),
    edit(message: Message, content: string, fields: object = {}) {
      const at = Math.max(Date.now(), Date.parse(String(message.edited_timestamp ?? message.timestamp)) + 1)
      Object.assign(message, world.contentOf(content), {
        edited_timestamp: new Date(at).toISOString(),
        ...fields,
      })
      announce(message, undefined, 'MESSAGE_UPDATE')
    },
    /** Discord adds a link's preview, and tells of that as of an edit. */
    unfurl: (message: Message, embed: object) =>
      announce(Object.assign(message, { embeds: [embed] }), undefined, 'MESSAGE_UPDATE'),
    remove(...messages: Message[]) {
      for (const message of messages) world.messages.splice(world.messages.indexOf(message), 1)
      const [{ id, channel_id }] = messages
      const where = { channel_id, guild_id: world.channel(channel_id).guild_id }
      if (messages.length === 1) gateway.dispatch('MESSAGE_DELETE', { ...where, id })
      else gateway.dispatch('MESSAGE_DELETE_BULK', { ...where, ids: messages.map((each) => each.id) })
    },
    onMessage: (listener: (message: Message) => void) => void listeners.push(listener),
    command: (channel: string, user: User, name: string, value?: string) => {
      const options = value && [{ ...state.commands.find((known) => known.name === name).options[0], value }]
      return interact(channel, user, { type: 2, data: { name, type: 1, options } })
    },
    press(message: Message, user: User, label: string) {
      const button = message.components[0]?.components.find((one) => one.label === label)
      if (!button) throw new Error(`The message has no button "${label}"`)
      return interact(message.channel_id, user, {
        type: 3,
        message,
        data: { component_type: 2, custom_id: button.custom_id },
      })
    },
    /** Leaves the first call that matches open, and gives it to the test. */
    hold(matches: (call: Call) => unknown) {
      let held: Request | undefined
      const end = script(matches, (request) => {
        held = request
        end()
      })
      return () => until('Discord is called', () => held)
    },
    /** The bot's texts in a channel or thread, once there are this many and none is a draft. */
    async texts(channel: string, count = 1) {
      const isFinal = (post: Message) => !labelsOf(post).includes('Writing…')
      await until(
        `${count} posts are there`,
        () => postsIn(channel).length >= count && postsIn(channel).every(isFinal),
      )
      return postsIn(channel).map(({ content }) => content)
    },
    async close() {
      gateway.drop()
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
}

export type Discord = Awaited<ReturnType<typeof startDiscord>>
