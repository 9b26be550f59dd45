import { expect, test } from 'vitest'
import { alwaysOnBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'

alwaysOnBothDatabases('a turn', (kind) => {
  const rig = useNode(kind, { agents: { helper: {}, hasty: { turnTimeout: '1s' }, brief: { maxSteps: 3 } } })

  test('answers a message, and numbers its transcript without gaps', async () => {
    const receipt = await rig.api.send('hello')
    expect(receipt).toMatchObject({ seq: 1, duplicate: false })
    expect(await rig.api.settled(receipt)).toMatchObject({
      status: 'completed',
      reply: 're: hello',
      error: null,
    })
    expect((await rig.api.events(receipt)).map(({ seq, type }) => `${seq} ${type}`)).toEqual([
      '1 message.user',
      '2 turn.started',
      '3 turn.input',
      '4 context.added',
      '5 model.response',
      '6 message.assistant',
      '7 turn.completed',
    ])
  })

  test('shows the model its instructions and the conversation so far', async () => {
    await rig.api.ask('first', { thread: 'history' })
    await rig.api.ask('second', { thread: 'history' })
    expect(rig.model.callsWith('second')[0]?.body.messages).toEqual([
      { role: 'system', content: 'You help.' },
      { role: 'user', content: 'first' },
      { role: 'assistant', content: 're: first' },
      { role: 'user', content: 'second' },
    ])
  })

  test('is made once for an id that is sent many times at once', async () => {
    const receipts = await Promise.all(
      [1, 2, 3, 4, 5].map(() => rig.api.send('once', { thread: 'dupes', id: 'a' })),
    )
    expect(receipts.filter((receipt) => !receipt.duplicate)).toHaveLength(1)
    expect(new Set(receipts.map(({ turnId, seq }) => `${turnId} ${seq}`)).size).toBe(1)
    await rig.api.settled(receipts[0])
    expect(await rig.api.replies(receipts[0])).toEqual(['re: once'])

    const other = await rig.api.request('POST', '/messages', { thread: 'dupes', id: 'a', text: 'other' })
    expect([other.status, other.body.code]).toEqual([409, 'id_conflict'])
  })

  test('stops its model call when it is cancelled, and leaves the conversation usable', async () => {
    const held = rig.model.hold('cancel me')
    const receipt = await rig.api.send('cancel me', { thread: 'cancel' })
    const call = await held.next()
    expect(await rig.api.ok('POST', `/turns/${receipt.turnId}/cancel`)).toMatchObject({
      status: 'cancelled',
      reply: null,
    })
    await call.closed
    expect(await rig.api.ask('after', { thread: 'cancel' })).toMatchObject({ reply: 're: after' })
  })

  test('ends at its deadline though the model streams on, and the two that waited run', async () => {
    rig.model.script('endless', (call) => {
      const chatter = setInterval(() => call.say('.'), 20)
      void call.closed.then(() => clearInterval(chatter))
    })
    const to = { agent: 'hasty', thread: 'deadline', mode: 'followup' }
    const receipts = [
      await rig.api.send('endless', to),
      await rig.api.send('b', to),
      await rig.api.send('c', to),
    ]
    expect(await Promise.all(receipts.map(rig.api.settled))).toMatchObject([
      { status: 'failed', error: { code: 'turn_timeout' } },
      { reply: 're: b' },
      { reply: 're: c' },
    ])
  })

  test('fails at its step limit', async () => {
    rig.model.script('loop', (call) => call.callTools(['nothing', { n: call.body.messages.length }]))
    expect(await rig.api.ask('loop', { agent: 'brief' })).toMatchObject({ error: { code: 'step_limit' } })
    expect(rig.model.callsWith('loop')).toHaveLength(3)
  })
})
