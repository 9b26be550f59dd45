/** The messages of a fake Slack, and its Web API's methods with the rules that Slack is known to keep. */

// biome-ignore lint/suspicious/noExplicitAny: arguments and blocks have many shapes
export type Json = any
export type Args = Record<string, Json>

export const BOT = { user: 'UBOT', bot_id: 'BBOT' }
export const TEAM = 'T1'

export interface SlackMessage {
  channel: string
  ts: string
  text: string
  user?: string
  bot_id?: string
  subtype?: string
  thread_ts?: string
  blocks?: Json[]
  metadata?: Json
  files?: Json[]
  attachments?: Json[]
  edited?: { user?: string; ts: string }
  user_team?: string
  streaming_state?: 'in_progress' | 'completed'
  reactions: string[]
}

/** The scopes that `users.conversations` needs besides its own, by the type that is asked for. */
export const LISTING_SCOPES = { private_channel: 'groups:read', mpim: 'mpim:read' }

export class SlackError extends Error {}

export function refuse(code: string): never {
  throw new SlackError(code)
}

export const isStreaming = (message: SlackMessage) => message.streaming_state === 'in_progress'

const PING = /<!(channel|here|everyone|subteam)|<@[UW]|(?<![\w/])@(channel|here|everyone)\b/

function walk(value: Json): Json[] {
  return typeof value === 'object' && value !== null ? [value, ...Object.values(value).flatMap(walk)] : []
}

/** All the text that a reader sees in a message's blocks. */
export const textsOf = (blocks: Json): string[] =>
  walk(blocks).flatMap((node) => (typeof node.text === 'string' ? [node.text] : []))

export const buttonsOf = (blocks: Json): Json[] => walk(blocks).filter((node) => node.type === 'button')

export class SlackWorkspace {
  readonly messages: SlackMessage[] = []
  readonly ephemerals: Args[] = []
  /** Each text that would have notified somebody. */
  readonly pings: string[] = []
  readonly groups: Record<string, string[]> = {}
  readonly timezones: Record<string, string> = {}
  readonly names: Record<string, string> = {}
  readonly files: Record<string, Json> = {}
  readonly uploads = new Map<string, { name: string; length: number; data?: Buffer }>()
  url = ''
  /** Hears of each message that the bot posts. */
  onPost = (_message: SlackMessage) => {}
  #lastMicros = 0

  add(fields: Omit<SlackMessage, 'ts' | 'reactions'>): SlackMessage {
    this.#lastMicros = Math.max(this.#lastMicros + 1, Date.now() * 1000)
    const message = { ...fields, ts: String(this.#lastMicros).replace(/\d{6}$/, '.$&'), reactions: [] }
    this.messages.push(message)
    return message
  }

  #find(channel: string, ts: string) {
    return this.messages.find((message) => message.channel === channel && message.ts === ts)
  }

  #own({ channel, ts }: Args) {
    const message = this.#find(channel, ts) ?? refuse('message_not_found')
    return message.user === BOT.user ? message : refuse('cant_update_message')
  }

  #post({ channel, thread_ts }: Args, content: Partial<SlackMessage> & { text: string }) {
    if (!/^[CDG]\w+$/.test(channel ?? '')) refuse('channel_not_found')
    const parent = thread_ts && this.#find(channel, thread_ts)
    if (thread_ts && (!parent || parent.thread_ts)) refuse('thread_not_found')
    const message = this.add({ channel, thread_ts, ...BOT, ...content })
    this.onPost(message)
    return { channel, ts: message.ts }
  }

  #content({ text = '', blocks, metadata, markdown_text }: Args) {
    if (markdown_text !== undefined) refuse('markdown_text_conflict')
    if (text === '' && !blocks?.length) refuse('no_text')
    if (text.length > 4000) refuse('msg_too_long')
    const isTooLong = textsOf(blocks).some((inner) => inner.length > 3000 || inner === '')
    if (isTooLong || blocks?.length > 50) refuse('invalid_blocks')
    const parsed = walk(blocks).flatMap((node) => (node.type === 'mrkdwn' ? [node.text] : []))
    // In code, a bare name is no mention.
    const prose = text.replace(/`[^`]*`/g, (code: string) => code.replace(/(?<!<)@/g, ''))
    this.pings.push(...[prose, ...parsed].filter((inner) => PING.test(inner)))
    const isValid = /^[\w-]+$/.test(metadata?.event_type ?? '')
    return { text, ...(blocks && { blocks }), ...(isValid && { metadata }) }
  }

  #stream(message: SlackMessage, more = '') {
    if (!isStreaming(message)) refuse('message_not_in_streaming_state')
    message.text += more
    message.blocks = [{ type: 'markdown', text: message.text }]
    if (PING.test(message.text)) this.pings.push(message.text)
    return { ts: message.ts }
  }

  #page(messages: SlackMessage[], args: Args, first: SlackMessage[] = []) {
    const { oldest = '0', latest = '9', cursor = 0, limit = 100 } = args
    const inRange = messages.filter(({ ts }) => ts > oldest && ts < latest)
    // Slack may give fewer than were asked for.
    const end = Number(cursor) + Math.min(limit, 15)
    const shown = [...first, ...inRange.slice(Number(cursor), end)].map(
      ({ channel: _channel, reactions: _reactions, metadata, ...message }) => ({
        type: 'message',
        ...message,
        ...(args.include_all_metadata === 'true' && { metadata }),
      }),
    )
    return { messages: shown, response_metadata: { next_cursor: end < inRange.length ? String(end) : '' } }
  }

  #channels(ids: string[], { cursor = 0, limit = 100 }: Args) {
    if (limit > 999) refuse('invalid_limit')
    const end = Number(cursor) + Math.min(limit, 100)
    const channels = ids.slice(Number(cursor), end).map((id) => ({ id, is_im: id.startsWith('D') }))
    return { channels, response_metadata: { next_cursor: end < ids.length ? String(end) : '' } }
  }

  /** Each with the scope that it needs. */
  readonly methods: Record<string, [scope: string, run: (args: Args) => object]> = {
    'auth.test': ['', () => ({ user_id: BOT.user, bot_id: BOT.bot_id, team_id: TEAM })],
    'chat.postMessage': ['chat:write', (args) => this.#post(args, this.#content(args))],
    'chat.postEphemeral': ['chat:write', (args) => ({ count: this.ephemerals.push(args) })],
    'chat.update': [
      'chat:write',
      (args) => {
        const message = this.#own(args)
        if (isStreaming(message)) refuse('streaming_state_conflict')
        return { ts: Object.assign(message, this.#content(args)).ts }
      },
    ],
    'chat.delete': [
      'chat:write',
      (args) => {
        const message = this.#own(args)
        if (isStreaming(message)) refuse('streaming_state_conflict')
        this.messages.splice(this.messages.indexOf(message), 1)
        return {}
      },
    ],
    'chat.startStream': [
      'chat:write',
      (args) => {
        if (!args.thread_ts || args.metadata) refuse('invalid_arguments')
        if (!args.channel.startsWith('D') && !(args.recipient_user_id && args.recipient_team_id))
          refuse('missing_recipient_user_id')
        return this.#stream(
          this.#own(this.#post(args, { text: '', streaming_state: 'in_progress' })),
          args.markdown_text,
        )
      },
    ],
    'chat.appendStream': [
      'chat:write',
      (args) => this.#stream(this.#own(args), args.markdown_text || refuse('no_text')),
    ],
    'chat.stopStream': [
      'chat:write',
      (args) => {
        const answer = this.#stream(this.#own(args), args.markdown_text)
        this.#own(args).streaming_state = 'completed'
        return answer
      },
    ],
    'conversations.open': ['im:write', ({ users }) => ({ channel: { id: `D${users}` } })],
    'conversations.list': [
      'im:read',
      (args) => {
        if (args.types !== 'im') refuse('missing_scope')
        const ids = new Set(this.messages.map(({ channel }) => channel).filter((id) => id.startsWith('D')))
        return this.#channels([...ids], args)
      },
    ],
    'users.conversations': [
      'channels:read',
      (args) => {
        const prefix = { public_channel: 'C', private_channel: 'G' }[args.types as string]
        const ids = new Set(this.messages.map(({ channel }) => channel).filter((id) => id[0] === prefix))
        return this.#channels([...ids], args)
      },
    ],
    'conversations.history': [
      'channels:history',
      (args) => {
        const top = this.messages.filter(({ channel, thread_ts }) => channel === args.channel && !thread_ts)
        const withReplies = (parent: SlackMessage) => ({
          ...parent,
          latest_reply: this.messages.findLast(({ thread_ts }) => thread_ts === parent.ts)?.ts,
        })
        return this.#page(top.reverse().map(withReplies), args)
      },
    ],
    'conversations.replies': [
      'channels:history',
      (args) => {
        const parent = this.#find(args.channel, args.ts) ?? refuse('thread_not_found')
        const replies = this.messages.filter(({ thread_ts }) => thread_ts === parent.ts)
        return this.#page(replies, args, [{ ...parent, thread_ts: parent.ts }])
      },
    ],
    'reactions.add': [
      'reactions:write',
      ({ channel, timestamp, name }) => {
        const { reactions } = this.#find(channel, timestamp) ?? refuse('message_not_found')
        return reactions.includes(name) ? refuse('already_reacted') : { count: reactions.push(name) }
      },
    ],
    'reactions.remove': [
      'reactions:write',
      ({ channel, timestamp, name }) => {
        const { reactions } = this.#find(channel, timestamp) ?? refuse('message_not_found')
        if (!reactions.includes(name)) refuse('no_reaction')
        return { removed: reactions.splice(reactions.indexOf(name), 1) }
      },
    ],
    'users.info': [
      'users:read',
      ({ user }) => ({
        user: {
          tz: this.timezones[user],
          profile: { display_name: this.names[user] ?? refuse('user_not_found') },
        },
      }),
    ],
    'usergroups.users.list': [
      'usergroups:read',
      ({ usergroup }) => ({ users: this.groups[usergroup] ?? refuse('no_such_subteam') }),
    ],
    'files.info': ['files:read', ({ file }) => ({ file: this.files[file] ?? refuse('file_not_found') })],
    'files.getUploadURLExternal': [
      'files:write',
      ({ filename, length }) => {
        if (Number(length) === 0) refuse('invalid_arguments')
        const id = `F${this.uploads.size + 1}`
        this.uploads.set(id, { name: filename, length: Number(length) })
        return { file_id: id, upload_url: `${this.url}/upload/${id}` }
      },
    ],
    'files.completeUploadExternal': [
      'files:write',
      ({ files: [{ id, title }], channel_id, thread_ts }) => {
        const { name, length, data } = this.uploads.get(id) ?? refuse('file_not_found')
        if (data?.length !== length) refuse('file_not_found')
        return this.#post({ channel: channel_id, thread_ts }, { text: '', files: [{ id, name, title }] })
      },
    ],
  }
}
