import OpenAI from 'openai'
import { expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'

onBothDatabases('a command', (kind) => {
  const rig = useNode(kind, { limits: { queuedMessages: 1 } })
  const lastPrompt = () => JSON.stringify(rig.model.calls.at(-1)?.raw.messages)

  test('is answered at once behind a full queue, and /stop ends only the live turn', async () => {
    const to = { thread: 'busy' }
    const held = rig.model.hold('slow')
    const live = await rig.api.send('slow', to)
    await held.next()
    const queued = await rig.api.send('next', to)
    expect(await rig.api.turn(await rig.api.send('/status', to))).toMatchObject({
      status: 'completed',
      reply: 'helper is running. It has 1 message queued and 0 pinned facts.',
    })
    expect((await rig.api.ask(' /STOP\n', to)).reply).toBe('Stopped.')
    expect([(await rig.api.turn(live)).status, (await rig.api.settled(queued)).reply]).toEqual([
      'cancelled',
      're: next',
    ])
    expect(lastPrompt()).not.toMatch(/status|stop/i)
    expect((await rig.api.ask('/stop', to)).reply).toBe('Nothing is running.')
  })

  test('is only a message that is nothing else', async () => {
    for (const text of ['/stop the press', '/etc/hosts', '/constructor'])
      expect((await rig.api.ask(text)).reply).toBe(`re: ${text}`)
  })

  test('/stop with a word that is no id says that it stopped nothing, and reaches no model', async () => {
    for (const word of ['now', '5c1e09a', 'a61eb394-e953-4452-b0ce-fd5573385a92'])
      expect((await rig.api.ask(`/stop ${word}`)).reply).toContain(
        `Nothing was stopped: \`${word}\` is not an id`,
      )
  })

  test('/compact leaves a summary, and /new leaves nothing that the agent can reach', async () => {
    const to = { thread: 'fresh' }
    const { conversationId } = await rig.api.ask('The password is swordfish.', to)
    await rig.api.ok('POST', `/conversations/${conversationId}/state`, { key: 'colour', value: 'teal' })
    expect((await rig.api.ask('/compact', to)).reply).toContain('now a summary')
    expect((await rig.api.ask('/compact', to)).reply).toContain('nothing new')
    await rig.api.ask('go on', to)
    expect(lastPrompt()).toMatch(/A summary\..*colour: teal/)
    expect(lastPrompt()).not.toMatch(/swordfish|compact/)

    await rig.api.ask('/new', to)
    await rig.api.ask('hello', to)
    expect(rig.model.calls.at(-1)?.body.messages.map(({ content }) => content)).toEqual([
      'You help.',
      'hello',
    ])
    expect(lastPrompt()).not.toMatch(/summary|teal/)
    await rig.api.ask('/compact', to)
    expect((await rig.api.ask(plan(rig.model, [['history_search', { query: 'swordfish' }]]), to)).reply).toBe(
      'Nothing matches.',
    )
  })

  test('that changes something needs the principal or an operator in a shared conversation', async () => {
    const app = await rig.api.as('app')
    const { conversationId } = await app.ask('opening')
    const held = rig.model.hold('ann’s work')
    const live = await app.send('ann’s work', { conversationId, user: 'ann' })
    await held.next()
    for (const text of ['/stop', '/new', '/compact']) {
      expect((await app.ask(text, { conversationId, user: 'bob' })).reply).toMatch(/^Only whoever began this/)
    }
    expect((await app.ask('/help', { conversationId, user: 'bob' })).reply.match(/^\/\w+/gm)).toHaveLength(7)
    expect((await app.turn(live)).status).toBe('running')
    expect((await rig.api.ask('/new', { conversationId })).reply).toBe(
      'Starting afresh. That cancelled 1 turn.',
    )
  })

  test('/usage works through chat completions too, and shows a person only their own', async () => {
    const openai = new OpenAI({
      baseURL: `${rig.api.url}/v1`,
      apiKey: rig.api.token,
      defaultHeaders: { 'Turnkeep-Thread': 'chat' },
    })
    const say = (content: string) =>
      openai.chat.completions
        .stream({ model: 'helper', user: 'cy', messages: [{ role: 'user', content }] })
        .finalContent()
    await say('hello')
    expect(await say('/usage')).toBe('This conversation: 18 tokens.\nYou today: 18 tokens.')
  })
})
