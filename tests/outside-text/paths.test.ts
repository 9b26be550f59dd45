/**
 * No path drops a mark. The test plays the model: it passes a word along a path, and wherever the word arrives, it calls
 * two tools that the policy denies after outside text and after private data.
 */
import { randomUUID } from 'node:crypto'
import fc from 'fast-check'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { gatewayTools } from '../../gateway/src/server/features.ts'
import type { Api } from '../rig/api.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import type { ModelCall } from '../rig/model-server.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { startSite } from './site.ts'

const [site, service] = [await startSite(), await startToolServer()]
afterAll(() => Promise.all([site.close(), service.close()]))

const agent = (other: string) => ({
  delegation: { agents: [other], maxDepth: 8 },
  maxRepeats: 20,
  tools: {
    allow: ['*'],
    deny: [
      { tool: 'unless_outside', when: { outside: true } },
      { tool: 'unless_private', when: { private: true } },
    ],
  },
})
const rig = useNode(eitherDatabase, {
  agents: { first: agent('second'), second: agent('first') },
  tools: {
    unless_outside: service.tool('unless_outside', { private: false }),
    unless_private: service.tool('unless_private', { private: false }),
    orders: service.tool('orders'),
    lengthy: service.tool('lengthy', { private: false }),
  },
  builtin: { webFetch: { allowPrivate: ['127.0.0.1'] }, files: { root: scratchFolder() } },
  workflows: {
    relay: { agent: 'first', inputs: { text: 'string' }, steps: { say: { prompt: '{{ inputs.text }}' } } },
  },
})

/** A model call that is being held. A child's or a task's has no `conversationId`, as nobody writes to it. */
interface Place {
  call: ModelCall
  user: Api
  agent: string
  conversationId?: string
}

let waiters: { fits(call: ModelCall): boolean; take(call: ModelCall): void }[] = []
beforeAll(() =>
  rig.model.otherwise((call) => {
    const waiter = waiters.find(({ fits }) => fits(call))
    waiters = waiters.filter((each) => each !== waiter)
    if (waiter) waiter.take(call)
    else call.reply('Noted.')
  }),
)

const callThat = (fits: (call: ModelCall) => boolean) =>
  new Promise<ModelCall>((take) => waiters.push({ fits, take }))
/** The first call of the turn that a message with this word starts. */
const arrivalOf = (word: string) => callThat((call) => call.unanswered.join().includes(word))
const newWord = () => `w${randomUUID().replaceAll('-', '')}`

/** Calls tools, and gives the same turn's next model call. */
async function use(place: Place, ...calls: [string, object][]): Promise<Place> {
  const next = callThat((call) => call.unanswered.join() === place.call.unanswered.join())
  place.call.callTools(...calls)
  return { ...place, call: await next }
}

async function say({ user, agent, conversationId }: Omit<Place, 'call'>, word = newWord()): Promise<Place> {
  const arrival = arrivalOf(word)
  const receipt = await user.send(word, conversationId ? { conversationId } : { agent })
  return { user, agent, conversationId: receipt.conversationId, call: await arrival }
}
/** Each person has their own memories, files and work. */
const newChat = async () =>
  say({ user: await rig.api.as('user', { user: randomUUID(), agents: ['first', 'second'] }), agent: 'first' })
const elsewhere = ({ user, agent }: Place, word?: string) => say({ user, agent }, word)

/** Ends the turn, and then gives a command. */
async function command({ call, user, conversationId }: Place, text: string, reply = 'Noted.') {
  call.reply(reply)
  await until('the conversation is idle', async () => {
    const { items } = await user.ok('GET', '/conversations')
    return items.find(({ id }) => id === conversationId).status === null
  })
  await user.ask(text, { conversationId })
}

/** Calls a tool that sends the word to a later turn. */
async function sendOn(place: Place, word: string, call: [string, object], changes = {}): Promise<Place> {
  const arrival = arrivalOf(word)
  place.call.callTools(call)
  return { ...place, ...changes, call: await arrival }
}
const IN_CHILD = { conversationId: undefined }
const resultOf = ({ call }: Place) => JSON.parse(call.results[0] ?? '')

/** Each leaves the word somewhere, and says how another conversation reads it there. */
type Read = (reader: Place) => Promise<Place>
const stores: Record<string, (writer: Place, word: string) => Promise<[Place, Read]>> = {
  memory: async (writer, word) => [
    await use(writer, ['memory_write', { text: `${word} ${word}key` }]),
    (reader) => use(reader, ['memory_search', { query: `${word}key` }]),
  ],
  file: async (writer, word) => [
    await use(writer, ['file_write', { path: 'note', content: word }]),
    (reader) => use(reader, ['file_read', { path: 'note' }]),
  ],
  // The item's owner is no agent, so that it is in no digest.
  async decision(writer, word) {
    const { id } = await writer.user.ok('POST', '/work', { title: 'Plan', owner: 'nobody' })
    return [
      await use(writer, ['board_decide', { id, decision: word, reason: 'So.' }]),
      (reader) => use(reader, ['board_read', { id }]),
    ]
  },
}

/** Each brings what `read` finds into a conversation that has read nothing yet. */
const returns: Record<string, (reader: Place, word: string, read: Read) => Promise<Place>> = {
  'read directly': (reader, _, read) => read(reader),
  async 'reported by a child'(reader, word, read) {
    const task = newWord()
    const child = await read(await sendOn(reader, task, ['delegate', { task }]))
    const next = callThat((call) => call.results.includes(word))
    child.call.reply(word)
    return { ...reader, call: await next }
  },
  async 'reported by a background child'(reader, word, read) {
    const task = newWord()
    const child = await read(await sendOn(reader, task, ['delegate', { task, wait: false }]))
    const arrival = arrivalOf(word)
    child.call.reply(word)
    return { ...reader, call: await arrival }
  },
  async 'reported by a task'(reader, word, read) {
    const title = newWord()
    const item = { title: 'Look', owner: 'nobody', tasks: [{ key: 'a', title, agent: 'self' }] }
    const run = await read(await sendOn(reader, title, ['board_create', item]))
    const arrival = arrivalOf(word)
    run.call.reply(word)
    return { ...reader, call: await arrival }
  },
}

type Hop = (from: Place, word: string) => Promise<Place>

const hopsFromAnywhere: Record<string, Hop> = {
  'a child’s task': (from, word) => sendOn(from, word, ['delegate', { task: word }], IN_CHILD),
  async 'a recalled memory'(from, word) {
    const key = newWord()
    ;(await use(from, ['memory_write', { text: `${word} ${key}` }])).call.reply()
    return elsewhere(from, key)
  },
  ...Object.fromEntries(
    Object.entries(stores).flatMap(([store, write]) =>
      Object.entries(returns).map(([way, bring]): [string, Hop] => [
        `a ${store}, ${way}`,
        async (from, word) => {
          const [writer, read] = await write(from, word)
          writer.call.reply('Noted.')
          return bring(await elsewhere(from), word, read)
        },
      ]),
    ),
  ),
}

const scheduleOf = async (from: Place, prompt: string) => {
  const made = await use(from, ['schedule_create', { prompt, every: '24h' }])
  return { made, id: made.call.results[0]?.split(':')[0] }
}

const hopsFromChats: Record<string, Hop> = {
  async 'a later turn'(from, word) {
    from.call.reply(word)
    return say(from)
  },
  'a follow-up': (from, word) => sendOn(from, word, ['follow_up', { when: '1ms', note: word }]),
  'a signal': (from, word) => sendOn(from, word, ['board_signal', { when: '1ms', note: word }]),
  'a handoff'(from, word) {
    const agent = from.agent === 'first' ? 'second' : 'first'
    return sendOn(from, word, ['handoff', { agent, note: word }], { agent })
  },
  'a task'(from, word) {
    const item = { title: 'Do', owner: 'nobody', tasks: [{ key: 'a', title: word, agent: 'self' }] }
    return sendOn(from, word, ['board_create', item], IN_CHILD)
  },
  'a workflow’s input'(from, word) {
    const start = { workflow: 'relay', inputs: { text: word } }
    return sendOn(from, word, ['workflow_start', start], { ...IN_CHILD, agent: 'first' })
  },
  async 'the digest of open work'(from, word) {
    ;(
      await use(from, ['board_create', { title: word, tasks: [{ key: 'a', title: 'By hand' }] }])
    ).call.reply()
    return elsewhere(from)
  },
  async 'the list of work'(from, word) {
    ;(await use(from, ['board_create', { title: word, owner: 'nobody' }])).call.reply()
    return use(await elsewhere(from), ['board_read', {}])
  },
  async 'a value in the answer to another change'(from, word) {
    const made = await use(from, ['board_create', { title: 'Plan', owner: 'nobody' }])
    const { id } = resultOf(made)
    ;(await use(made, ['board_pin', { id, key: 'k', value: word }])).call.reply()
    return use(await elsewhere(from), ['board_attach', { id, name: 'n', text: 't' }])
  },
  async 'a schedule, after /new'(from, word) {
    const { made, id } = await scheduleOf(from, word)
    await command(made, '/new')
    const arrival = arrivalOf(word)
    await rig.api.ok('POST', `/schedules/${id}/runs`, {})
    return { ...from, call: await arrival }
  },
  async 'the list of schedules'(from, word) {
    ;(await scheduleOf(from, word)).made.call.reply()
    return use(await elsewhere(from), ['schedule_list', {}])
  },
  async 'a summary'(from, word) {
    rig.model.summariseWith((call) => call.reply(word))
    await command(from, '/compact')
    return say(from)
  },
  async 'a memory that a summary left'(from, word) {
    const key = newWord()
    rig.model.summariseWith((call) => call.reply(`A summary.\n<remember>${word} ${key}</remember>`))
    await command(from, '/compact')
    return elsewhere(from, key)
  },
  async 'a pin'(from, word) {
    rig.model.summariseWith((call) => call.reply('A summary.'))
    await command(await use(from, ['state_set', { key: 'k', value: word }]), '/compact')
    return say(from)
  },
  async 'a search of the history'(from, word) {
    rig.model.summariseWith((call) => call.reply('A summary.'))
    await command(from, '/compact', `${word} needle`)
    return use(await say(from), ['history_search', { query: 'needle' }])
  },
  async 'an artifact, after /new'(from, word) {
    // This tool is neither outside nor private by itself, and a long result becomes an artifact.
    const order = newWord()
    service.script(order, (request) => request.answer(`${word} ${'x'.repeat(41_000)}`))
    const long = await use(from, ['lengthy', { order }])
    const [, id] = /\[Artifact (\S+):/.exec(long.call.results[0] ?? '') ?? []
    await command(long, '/new')
    return use(await use(await say(from), ['lengthy', { order }]), ['artifact_read', { id }])
  },
}

const hops = { ...hopsFromAnywhere, ...hopsFromChats }

async function marksAt(place: Place) {
  const probed = await use(place, ['unless_outside', { order: '' }], ['unless_private', { order: '' }])
  const [outside, isPrivate] = probed.call.results.map((text) => text.startsWith('Denied'))
  return { probed, outside, private: isPrivate }
}

/** Gives the marks at the end of each hop. A hop that needs a chat is left out where there is none. */
async function travel(names: string[], { isMarked }: { isMarked: boolean }) {
  let place = await newChat()
  if (isMarked)
    place = await use(place, ['web_fetch', { url: site.page('Hello.') }], ['orders', { order: '' }])
  const marks = []
  for (const name of names) {
    if (name in hopsFromChats && !place.conversationId) continue
    const word = newWord()
    const arrived = await hops[name](place, word)
    expect(JSON.stringify(arrived.call.raw), `the word comes through ${name}`).toContain(word)
    const { probed, ...found } = await marksAt(arrived)
    marks.push({ name, ...found })
    place = probed
  }
  place.call.reply('Noted.')
  return marks
}

test.each(Object.keys(hops))('both marks pass through %s', async (name) => {
  expect(await travel([name], { isMarked: true })).toEqual([{ name, outside: true, private: true }])
})

test(
  'no chain of paths drops a mark, and none makes outside text of what was not',
  { timeout: 120_000 },
  () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.constantFrom(...Object.keys(hops)), { minLength: 3, maxLength: 4 }),
        fc.boolean(),
        async (names, isMarked) => {
          for (const mark of await travel(names, { isMarked }))
            expect(mark).toMatchObject(isMarked ? { outside: true, private: true } : { outside: false })
        },
      ),
      { seed: 16, numRuns: 10, endOnFailure: true },
    ),
)

test('/new clears both marks', async () => {
  const start = await newChat()
  const marked = await use(start, ['web_fetch', { url: site.page('Hello.') }], ['orders', { order: '' }])
  await command(marked, '/new')
  const { probed, ...marks } = await marksAt(await say(start))
  probed.call.reply()
  expect(marks).toEqual({ outside: false, private: false })
})

/** A new gateway tool that reads or writes text must add or pass on a mark, and get a hop above. */
test('each gateway tool has been thought about', () => {
  const known = [
    /^(delegate|handoff|follow_up|state_set|history_search|artifact_read|workflow_start)$/,
    /^(schedule_(create|list|change)|memory_(write|correct|search)|knowledge_search)$/,
    /^board_(read|create|update|add_tasks|update_task|decide|attach|pin|close|signal|cancel_signal)$/,
    // These carry no text that a model wrote or that is private.
    /^(ask_user|memory_forget|workflow_list|workflow_approval)$/,
  ]
  const names = gatewayTools.map(({ definition }) => definition.name)
  expect(names.filter((name) => !known.some((pattern) => pattern.test(name)))).toEqual([])
})
