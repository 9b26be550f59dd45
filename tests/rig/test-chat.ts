/** A two-way chat platform on loopback with no quirks, for what the gateway does for every connector. */
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { addressOf, type Post } from '@turnkeep/contracts'
import type { Api } from './api.ts'
import { until } from './until.ts'

/** 5xx leaves the caller in doubt, and 4xx is a refusal. With `hang` it never answers. */
type Fault = { status?: number; retryAfterMs?: number; hang?: boolean; afterEffect?: boolean }

interface Saying {
  user?: string
  channel?: string
  thread?: string
  mention?: boolean
  [field: string]: unknown
}

export async function startTestChat() {
  const messages = []
  const posts: (Post & { id: string; versions: string[] })[] = []
  const calls = []
  const working = new Set<string>()
  const groups: Record<string, string[]> = {}
  const faults = new Set<(call) => Fault | undefined | false>()
  let clock = 0

  const indexOf = (id: string) => messages.findIndex((message) => message.id === id)
  const methods = {
    listen() {},
    send: ({ post }) => ({
      id: posts[posts.push({ ...post, id: randomUUID(), versions: [post.text] }) - 1].id,
    }),
    find: ({ post }) => posts.find(({ key }) => key === post.key),
    edit({ id, post }) {
      const index = posts.findIndex((each) => each.id === id)
      if (index < 0) throw new Error('There is no such message.')
      posts[index] = { ...post, id, versions: [...posts[index].versions, post.text] }
    },
    remove({ id }) {
      const index = posts.findIndex((each) => each.id === id)
      if (index >= 0) posts.splice(index, 1)
    },
    showWork: ({ id, isWorking }) => void (isWorking ? working.add(id) : working.delete(id)),
    history: ({ channel, thread, after, before, since, limit }) =>
      messages
        .slice(after ? indexOf(after) + 1 : 0, before ? indexOf(before) : undefined)
        .filter((each) => each.channel === channel && (each.thread === thread || each.id === thread))
        .filter((each) => after || !since || each.at > new Date(since))
        .slice(-limit),
    lookUp: ({ user }) => ({ groups: Object.keys(groups).filter((group) => groups[group].includes(user)) }),
    members: ({ group }) => groups[group] ?? [],
  }

  const server = createServer(async (incoming, response) => {
    const call = { method: incoming.url.slice(1), ...(await json(incoming)) }
    if (call.method === 'file') return void response.writeHead(call.status ?? 200).end(call.data)
    calls.push(call)
    const fault = [...faults].map((each) => each(call)).find(Boolean)
    try {
      const result = !fault || fault.afterEffect ? methods[call.method](call) : undefined
      if (fault?.hang) return
      response.writeHead(fault?.status ?? 200).end(JSON.stringify({ result, reason: 'No.', ...fault }))
    } catch (error) {
      response.writeHead(404).end(JSON.stringify({ reason: error.message }))
    }
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`

  /** A channel whose id starts with D is a DM. */
  function happening({ user = 'ada', channel = 'general', ...rest }: Saying) {
    return { id: randomUUID(), channel, isDirect: channel.startsWith('D'), sender: { id: user }, ...rest }
  }

  /** Posts on the platform, and tells no gateway. */
  function write(text: string, { mention = true, ...saying }: Saying = {}) {
    clock = Math.max(Date.now(), clock + 1)
    const message = { text, mentionsAgent: mention, at: new Date(clock), ...happening(saying) }
    messages.push(message)
    return {
      ...message,
      address: addressOf({
        ...message,
        thread: message.thread ?? (message.isDirect ? undefined : message.id),
      }),
    }
  }

  const postsAt = (address: string) => posts.filter((post) => post.address === address)

  return {
    config: (settings: object = {}) => ({
      type: 'module',
      path: fileURLToPath(new URL('test-chat-module.ts', import.meta.url)),
      options: { url },
      replyIn: 'thread',
      burst: 'off',
      allow: { channels: ['general'], users: ['ada'] },
      delivery: { backoff: '50ms' },
      ...settings,
    }),
    posts,
    calls,
    working,
    groups,
    write,
    postsAt,
    /** The texts at an address, once that many are final. */
    textsAt: (address: string, count = 1) =>
      until(
        `${count} posts are at ${address}`,
        () =>
          postsAt(address).filter(({ draft }) => !draft).length >= count &&
          postsAt(address).map(({ text }) => text),
      ),
    /** Gives the function that ends the fault. */
    fault(when: (call) => Fault | undefined | false) {
      faults.add(when)
      return () => void faults.delete(when)
    },
    /** The platform's side of one surface on one gateway. */
    at(api: Api, surface = 'chat') {
      async function hand(body: object) {
        const response = await fetch(`${api.url}/surfaces/${surface}/in`, {
          method: 'POST',
          body: JSON.stringify(body),
        })
        if (!response.ok) throw new Error(`The gateway answered ${response.status}`)
        return (await response.json()).answer
      }
      return {
        hand: (message: object) => hand({ message }),
        async say(text: string, saying?: Saying) {
          const message = write(text, saying)
          await hand({ message })
          return message
        },
        command: (name: string, saying: Saying = {}) => hand({ command: { ...happening(saying), name } }),
        press: (approvalId: string, decision: string, saying: Saying = {}) =>
          hand({ press: { ...happening(saying), approvalId, decision } }),
        catchUp: () => hand({ catchUp: true }),
      }
    },
    async close() {
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
}

export type TestChat = Awaited<ReturnType<typeof startTestChat>>
