/** People and programs that talk to the agents: by HTTP, a WebSocket, a webhook, the chat platform or a schedule. */
import { helperOf, WEBHOOK_SECRET } from './config.ts'
import { type Caller, PATIENCE_MS } from './gateways.ts'
import type { Kind, Line, SeenEvent, Workspace } from './observations.ts'
import { compose, marksIn, openLine, WORKSPACES } from './observations.ts'
import type { Random } from './random.ts'
import type { Run } from './run.ts'
import { followStream, keepSocket, toSeen } from './subscribers.ts'

const MIX: Kind[] = ['chat', 'chat', 'chat', 'chat', 'chat', 'pay', 'pay', 'refund', 'decline', 'delegate']
const MESSAGES_IN_A_LINE = 10
const MAX_UNANSWERED = 3

const repliesIn = (events: SeenEvent[]) =>
  events.filter(({ type }) => type === 'message.assistant').map(({ text }) => text)

interface Talk {
  line: Line
  workspace: Workspace
  kinds: Kind[]
  replies(): string[] | Promise<string[]>
  /** Gives the function that sends this message until it is acknowledged. */
  prepare(text: string, index: number): () => Promise<unknown>
}

export function rereadTranscript({ seen, rereads }: Run, admin: Caller, line: Line) {
  rereads.push(async () => {
    const page = await admin.once(`GET /api/v1/conversations/${line.conversationId}/events?limit=1000`)
    line.transcript = page?.items.map(toSeen)
    line.replies = repliesIn(line.transcript ?? line.followed ?? [])
    if (!line.transcript) seen.surprises.push(`${line.name} could not be read at the end`)
  })
}

/** Gives the function that holds one more conversation. */
export function createClients(run: Run) {
  const { seen, admins, server, rereads } = run
  const { chat } = run.world
  const threadsIn = { default: 0, second: 0 }

  const untilAnswered = ({ line, replies }: Pick<Talk, 'line' | 'replies'>, butFor = 0) =>
    run.until(async () => line.accepted.length - new Set((await replies()).flatMap(marksIn)).size <= butFor)

  /** A tenth of the messages are sent again although they were acknowledged. */
  async function talk(random: Random, parts: Talk) {
    const { line, workspace, kinds, prepare } = parts
    for (let index = 0; index < MESSAGES_IN_A_LINE; index++) {
      const { mark, text } = compose(seen, random.pick(kinds), workspace)
      const send = prepare(text, index)
      await send()
      line.accepted.push(mark)
      if (random.chance(0.1)) await send()
      await untilAnswered(parts, MAX_UNANSWERED - 1)
    }
    await untilAnswered(parts)
  }

  /** The admin of the other workspace knows the ids, and must find nothing under them. */
  async function reachAcross(workspace: Workspace, text: string, { conversationId, turnId }) {
    const other = WORKSPACES.find((each) => each !== workspace)
    const tries: [string, object?][] = [
      [`GET /api/v1/conversations/${conversationId}/events`],
      [`POST /api/v1/turns/${turnId}/cancel`, {}],
      ['POST /api/v1/messages', { conversationId, text: '/new' }],
    ]
    for (const [route, body] of tries)
      if (await admins[other].once(route, body, { mayGet: 404 }))
        seen.sightings.push({ workspace: other, where: route, marks: marksIn(text) })
  }

  /** Both workspaces use the same threads and the same ids for their messages. */
  async function inAThread(way: 'HTTP' | 'WebSocket' | 'webhook', random: Random) {
    const workspace = random.pick(WORKSPACES)
    const admin = admins[workspace]
    const thread = `thread-${++threadsIn[workspace]}`
    const line = Object.assign(openLine(seen, `${workspace}/${thread}`, way), { followed: [] })
    const collects = way !== 'webhook' && random.chance(0.2)
    const done = new AbortController()
    const socket = way === 'WebSocket' ? keepSocket(run, admin, line, done.signal) : undefined

    function send(text: string, id: string) {
      const message = { thread, id, text, mode: collects ? 'collect' : 'followup' }
      if (socket) return socket.send(message)
      if (way === 'HTTP') return admin.insist('POST /api/v1/messages', message)
      const options = { headers: { 'idempotency-key': `${thread}-${id}` } }
      return run.callerWith(WEBHOOK_SECRET).insist(`POST /webhooks/${workspace}`, { thread, text }, options)
    }

    const prepare = (text: string, index: number) => async () => {
      const receipt = await send(text, String(index))
      if (line.conversationId) return
      line.conversationId = receipt.conversationId
      if (!socket) void followStream(admin, line, done.signal)
      rereadTranscript(run, admin, line)
      await reachAcross(workspace, text, receipt)
    }
    async function replies() {
      await socket?.stayConnected()
      return repliesIn(line.followed)
    }
    const kinds = collects ? MIX.slice(0, 1) : MIX
    await talk(random, { line, workspace, kinds, replies, prepare }).finally(() => done.abort())
  }

  function openOnThePlatform(address: string, way: Line['way']) {
    const line = openLine(seen, address, way)
    const posts = () => chat.postsAt(address).filter(({ kind }) => kind === 'reply' || kind === 'failure')
    rereads.push(async () => {
      line.replies = posts().map(({ text, draft }) => (draft ? `A draft: ${text}` : text))
    })
    return { line, replies: () => posts().flatMap(({ text, draft }) => (draft ? [] : [text])) }
  }

  function inAChat(name: string, random: Random) {
    const channel = `D-${name}`
    function prepare(text: string) {
      const message = chat.write(text, { user: name, channel })
      return () => server.insist('POST /surfaces/chat/in', { message })
    }
    return talk(random, { ...openOnThePlatform(channel, 'chat'), workspace: 'default', kinds: MIX, prepare })
  }

  /** Making a schedule takes no id, so one that got no answer is not asked for again. */
  async function bySchedule(address: string, random: Random) {
    const target = openOnThePlatform(address, 'schedule')
    const { mark, text: prompt } = compose(seen, random.pick(['chat', 'pay']), 'default')
    const made = await admins.default.once('POST /api/v1/schedules', {
      agent: helperOf('default'),
      prompt,
      at: new Date(Date.now() + PATIENCE_MS + 1000).toISOString(),
      deliver: { surface: 'chat', address },
    })
    target.line[made ? 'accepted' : 'doubtful'].push(mark)
    await untilAnswered(target)
  }

  return function converse(name: string, random: Random) {
    const way = random.pick(['HTTP', 'WebSocket', 'webhook', 'chat', 'schedule'] as const)
    if (way === 'chat') return inAChat(name, random)
    return way === 'schedule' ? bySchedule(name, random) : inAThread(way, random)
  }
}
