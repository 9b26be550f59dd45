/** People and programs that use the cluster while it suffers. They retry as real ones do, on any gateway. */
import { setTimeout as sleep } from 'node:timers/promises'
import { createParser } from 'eventsource-parser'
import { SERVER_TOKEN } from '../rig/api.ts'
import type { TestChat } from '../rig/test-chat.ts'
import { type Kind, type Line, marksIn, type Observations, type SeenEvent } from './observations.ts'
import type { Random } from './random.ts'

const MIX: Kind[] = ['chat', 'chat', 'chat', 'chat', 'chat', 'pay', 'pay', 'refund', 'decline', 'delegate']
const MESSAGES_IN_A_LINE = 10
const MAX_UNANSWERED = 3
const PATIENCE_MS = 4000
const headers = { authorization: `Bearer ${SERVER_TOKEN}`, 'content-type': 'application/json' }

const toSeen = ({ seq, type, data }): SeenEvent => ({ seq, type, text: data.text })
const repliesIn = (events: SeenEvent[]) =>
  events.filter(({ type }) => type === 'message.assistant').map(({ text }) => text)

/** All of them give up when `signal` aborts. */
export function createClients(gateways: string[], chat: TestChat, seen: Observations, signal: AbortSignal) {
  let calls = 0
  const anyGateway = () => gateways[calls++ % gateways.length]
  const pause = (ms = 100) => sleep(ms, undefined, { signal })
  /** What has to be read again at the end, since a second reply could come at any time. */
  const rereads: (() => Promise<void>)[] = []

  /** Undefined if the gateway is away, or says that its database is. */
  async function once(path: string, body?: object) {
    const request = { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) }
    const answer = await fetch(anyGateway() + path, { ...request, signal: AbortSignal.timeout(PATIENCE_MS) })
      .then(async (response) => ({ status: response.status, body: await response.json() }))
      .catch(() => undefined)
    if (answer && answer.status >= 300 && answer.status !== 503)
      seen.surprises.push(`${path} answered ${answer.status}: ${answer.body.detail}`)
    return answer && answer.status < 300 ? answer.body : undefined
  }

  async function insist(path: string, body?: object) {
    while (true) {
      const answer = await once(path, body)
      if (answer) return answer
      await pause()
    }
  }

  function openLine(name: string): Line {
    const line = { name, accepted: [], doubtful: [], replies: [] }
    seen.lines.push(line)
    return line
  }

  function compose(kind: Kind) {
    const mark = `m${seen.kinds.size + 1}`
    seen.kinds.set(mark, kind)
    return { mark, text: `${kind} ${mark}` }
  }

  async function untilAnswered(line: Line, replies: () => string[], butFor = 0) {
    while (line.accepted.length - new Set(replies().flatMap(marksIn)).size > butFor) await pause(25)
  }

  /** A tenth of the messages are sent again although they were acknowledged. */
  async function talk(line: Line, random: Random, kinds: Kind[], replies: () => string[], prepare) {
    for (let sent = 0; sent < MESSAGES_IN_A_LINE; sent++) {
      const { mark, text } = compose(random.pick(kinds))
      const send = prepare(mark, text)
      await send()
      line.accepted.push(mark)
      if (random.chance(0.1)) await send()
      await untilAnswered(line, replies, MAX_UNANSWERED - 1)
    }
    await untilAnswered(line, replies)
  }

  async function follow(path: string, events: SeenEvent[], done: AbortSignal) {
    while (!done.aborted) {
      const parser = createParser({
        onEvent: ({ event, data }) => void (event === undefined && events.push(toSeen(JSON.parse(data)))),
      })
      await fetch(`${anyGateway()}${path}?after=${events.at(-1)?.seq ?? 0}`, {
        headers: { ...headers, accept: 'text/event-stream' },
        signal: done,
      })
        .then(async ({ body }) => {
          for await (const text of body.pipeThrough(new TextDecoderStream())) parser.feed(text)
        })
        .catch(() => {})
      await sleep(100)
    }
  }

  async function overTheApi(thread: string, random: Random) {
    const line = Object.assign(openLine(thread), { followed: [] })
    const [mode, kinds] = random.chance(0.2) ? ['collect', MIX.slice(0, 1)] : ['followup', MIX]
    const done = new AbortController()
    let path: string | undefined
    const prepare = (id: string, text: string) => async () => {
      const { conversationId } = await insist('/api/v1/messages', { thread, id, text, mode })
      if (path) return
      path = `/api/v1/conversations/${conversationId}/events`
      void follow(path, line.followed, done.signal)
      rereads.push(async () => {
        line.transcript = (await once(`${path}?limit=1000`))?.items.map(toSeen)
        line.replies = repliesIn(line.transcript ?? line.followed)
        if (!line.transcript) seen.surprises.push(`${thread} could not be read at the end`)
      })
    }
    await talk(line, random, kinds, () => repliesIn(line.followed), prepare).finally(() => done.abort())
  }

  function openOnThePlatform(address: string) {
    const line = openLine(address)
    const posts = () => chat.postsAt(address).filter(({ kind }) => kind === 'reply' || kind === 'failure')
    rereads.push(async () => {
      line.replies = posts().map(({ text, draft }) => (draft ? `A draft: ${text}` : text))
    })
    return { line, replies: () => posts().flatMap(({ text, draft }) => (draft ? [] : [text])) }
  }

  function inAChat(name: string, random: Random) {
    const channel = `D-${name}`
    const { line, replies } = openOnThePlatform(channel)
    return talk(line, random, MIX, replies, (_mark: string, text: string) => {
      const message = chat.write(text, { user: name, channel })
      return () => insist('/surfaces/chat/in', { message })
    })
  }

  /** Making a schedule takes no id, so one that got no answer is not asked for again. */
  async function bySchedule(address: string, random: Random) {
    const { line, replies } = openOnThePlatform(address)
    const { mark, text: prompt } = compose(random.pick(['chat', 'pay']))
    const at = new Date(Date.now() + PATIENCE_MS + 1000).toISOString()
    const made = await once('/api/v1/schedules', {
      agent: 'helper',
      prompt,
      at,
      deliver: { surface: 'chat', address },
    })
    line[made ? 'accepted' : 'doubtful'].push(mark)
    await untilAnswered(line, replies)
  }

  /** It approves a `refund` message's first request, and denies all else: repeats of unknown calls too. */
  async function approve() {
    const firstOf = new Map<string, string>()
    while (true) {
      const { items } = await insist('/api/v1/approvals?status=pending')
      const decide = ({ id, input: { order: mark } }) => {
        if (!firstOf.has(mark)) firstOf.set(mark, id)
        const approves = seen.kinds.get(mark) === 'refund' && firstOf.get(mark) === id
        if (approves) seen.acts.push({ what: 'approved', mark })
        return insist(`/api/v1/approvals/${id}/decision`, { decision: approves ? 'approve' : 'deny' })
      }
      await Promise.all(items.map(decide))
      await pause(200)
    }
  }

  async function underWay(): Promise<string[]> {
    const found: string[] = []
    const lists = ['approvals?status=pending', 'deliveries?status=pending', 'deliveries?status=dead']
    for (const list of [...lists, 'actions?status=running', 'actions?status=waiting'])
      found.push(...((await once(`/api/v1/${list}`))?.items ?? [{}]).map(({ id }) => `${list} has ${id}`))
    const metrics = await fetch(`${anyGateway()}/metrics`, { headers }).then((response) => response.text())
    found.push(...(metrics.match(/^turnkeep_open_turns.* [1-9]\d*$/gm) ?? []))
    if (!metrics.includes('turnkeep_open_turns')) found.push('the metrics do not say which turns are open')
    return [...found, ...[...chat.working].map((id) => `the chat message ${id} has a sign of work`)]
  }

  return {
    approve,
    underWay,
    converse: (name: string, random: Random) =>
      random.pick([overTheApi, overTheApi, overTheApi, inAChat, bySchedule])(name, random),
    async reread() {
      for (const read of rereads) await read()
    },
  }
}
