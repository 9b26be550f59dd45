import { expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'

onBothDatabases('input while a turn is live', (kind) => {
  const rig = useNode(kind, {
    agents: { helper: {}, narrow: { contextWindow: 2000 }, orderly: { queueMode: 'followup' } },
    limits: { queuedMessages: 4, messageBytes: 2000 },
  })

  /** A conversation whose first turn is held in the model. */
  async function live(text: string, fields = {}, sender = rig.api) {
    const held = rig.model.hold(text)
    const receipt = await sender.send(text, fields)
    const to = { conversationId: receipt.conversationId }
    const send = (text: string, mode?: string, api = sender) => api.send(text, { ...to, mode })
    return { receipt, call: await held.next(), held, send, to, replies: () => rig.api.replies(receipt) }
  }

  const promptOf = (call) =>
    call.body.messages.slice(1).map(({ role, content }) => (role === 'tool' ? role : content || 'call'))

  test('collect makes the waiting messages one turn, after the reply that they arrived before', async () => {
    const { call, send, replies } = await live('collect')
    const [b, c] = [await send('collect b'), await send('collect c')]
    expect(c.turnId).toBe(b.turnId)
    call.reply('first')
    await rig.api.settled(c)
    expect(await replies()).toEqual(['first', 're: collect b + collect c'])
    expect(rig.model.callsWith('collect b').map(promptOf)).toEqual([
      ['collect', 'first', 'collect b', 'collect c'],
    ])
  })

  test('collect starts another turn when one has as much input as its share of the window', async () => {
    const { call, send } = await live('full', { agent: 'narrow' })
    const [b, c] = [await send('b'.repeat(1201)), await send('c'.repeat(1201))]
    expect(c.turnId).not.toBe(b.turnId)
    call.reply()
    expect(await rig.api.settled(c)).toMatchObject({ reply: `re: ${'c'.repeat(1201)}` })
  })

  test('followup, as an agent’s own mode, gives each a turn that sees nothing of the later ones', async () => {
    const { call, send, replies } = await live('followup', { agent: 'orderly' })
    const [b, c] = [await send('followup b'), await send('followup c')]
    expect(await Promise.all([b, c].map(rig.api.turn))).toMatchObject([
      { status: 'queued' },
      { status: 'queued' },
    ])
    call.reply('first')
    await rig.api.settled(c)
    expect(await replies()).toEqual(['first', 're: followup b', 're: followup c'])
    expect(rig.model.callsWith('followup b').map(promptOf)).toEqual([['followup', 'first', 'followup b']])
  })

  test('steer is taken in at the next step, and its own turn is merged', async () => {
    const { receipt, call, held, send, replies } = await live('steer')
    const [later, steering] = [await send('steer later', 'followup'), await send('steer b', 'steer')]
    call.callTools(['nothing'])
    const next = await held.next()
    expect(promptOf(next)).toEqual(['steer', 'call', 'tool', 'steer b'])
    expect(await rig.api.turn(steering)).toMatchObject({ status: 'merged', mergedInto: receipt.turnId })
    next.reply('steered')
    await rig.api.settled(later)
    expect(await replies()).toEqual(['steered', 're: steer later'])
  })

  test('steer runs as the next turn when there is no next step', async () => {
    const { call, send } = await live('last step')
    const steering = await send('too late', 'steer')
    call.reply()
    expect(await rig.api.settled(steering)).toMatchObject({ status: 'completed', reply: 're: too late' })
  })

  test('interrupt cancels the live turn, ends its model call and runs', async () => {
    const { receipt, call, send, replies } = await live('interrupted')
    rig.model.script('interrupted', (next) => next.reply(next.unanswered.at(-1)))
    const interrupting = await send('instead', 'interrupt')
    expect(await rig.api.turn(receipt)).toMatchObject({ status: 'cancelled' })
    await call.closed
    expect(await rig.api.settled(interrupting)).toMatchObject({ status: 'completed' })
    expect(await replies()).toEqual([expect.stringMatching(/instead$/)])
  })

  test.for(['collect', 'steer'])('%s never puts senders with different rights in one turn', async (mode) => {
    const [operator, admin] = [await rig.api.as('operator'), await rig.api.as('admin')]
    const { call, held, send, replies } = await live(`rights ${mode}`)
    const [b, c] = [await send('operator', mode, operator), await send('admin', mode, admin)]
    expect(c.turnId).not.toBe(b.turnId)
    call.callTools(['nothing'])
    ;(await held.next()).reply()
    expect(await rig.api.settled(c)).toMatchObject({ principal: { role: 'admin' } })
    expect(await replies()).toEqual([`re: rights ${mode}`, 're: operator', 're: admin'])
  })

  test('interrupt only waits when its sender may not cancel the live turn', async () => {
    const app = await rig.api.as('app')
    const opening = await app.ask('open')
    const { receipt, call, send } = await live('protected', { conversationId: opening.conversationId })
    const weaker = await send('weaker', 'interrupt', app)
    expect(await rig.api.turn(receipt)).toMatchObject({ status: 'running' })
    call.reply()
    expect(await rig.api.settled(weaker)).toMatchObject({ reply: 're: weaker' })
  })

  test('a cancelled queued turn never reaches a prompt, and lets nothing pass the live one', async () => {
    const { call, send, replies } = await live('patient')
    const [b, c] = [await send('withdrawn', 'followup'), await send('kept', 'followup')]
    expect(await rig.api.ok('POST', `/turns/${b.turnId}/cancel`)).toMatchObject({ status: 'cancelled' })
    await rig.api.ask('elsewhere')
    expect(await rig.api.turn(c)).toMatchObject({ status: 'queued' })
    call.reply('first')
    await rig.api.settled(c)
    expect(await replies()).toEqual(['first', 're: kept'])
    expect(rig.model.callsWith('kept').map(promptOf)).toEqual([['patient', 'first', 'kept']])
  })

  test('a full queue refuses with 429 and stores nothing, until some are answered', async () => {
    const { call, send, to } = await live('crowded')
    const waiting = await Promise.all(['1', '2', '3', '4'].map((text) => send(text)))
    const refused = await rig.api.request('POST', '/messages', { ...to, text: 'one too many' })
    expect([refused.status, refused.body.code]).toEqual([429, 'queue_full'])
    expect(refused.headers.get('retry-after')).toBe('5')
    call.reply()
    await rig.api.settled(waiting[0])
    expect(JSON.stringify(await rig.api.events(to))).not.toContain('one too many')
    expect(await rig.api.ask('room again', to)).toMatchObject({ reply: 're: room again' })
  })

  test('messages that race with turns in every mode are each taken in once', async () => {
    const { conversationId } = await rig.api.ask('race')
    const modes = ['collect', 'followup', 'steer']
    rig.model.script('steer 3', (call) =>
      call.results.length === 0 ? call.callTools(['nothing']) : call.reply(),
    )
    await Promise.all(
      modes.map(async (mode) => {
        for (let n = 0; n < 8; n++) await rig.api.ask(`${mode} ${n}`, { conversationId, mode })
      }),
    )
    await rig.api.ask('end', { conversationId, mode: 'followup' })
    const events = await rig.api.events({ conversationId })
    const taken = events.flatMap(({ type, data }) => (type === 'turn.input' ? data.messages : []))
    const sent = events.filter(({ type }) => type === 'message.user').map(({ seq }) => seq)
    expect(taken.sort((a, b) => a - b)).toEqual(sent)
    const bounds = events.map(({ type }) => type).filter((type) => /^turn\.(started|completed)$/.test(type))
    expect(bounds).toEqual(bounds.map((_, index) => (index % 2 ? 'turn.completed' : 'turn.started')))
  })
})
