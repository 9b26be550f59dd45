import { describe, expect, test } from 'vitest'
import { requeuesOf, startCluster } from '../rig/cluster.ts'
import { onBothDatabases } from '../rig/databases.ts'
import { until } from '../rig/until.ts'

function restarts(kind) {
  test('after kill -9 answers all that was accepted, once and in order, from the last step', async (context) => {
    const { model, spawn } = await startCluster(context, kind)
    const first = await spawn()
    const [held, stepping] = [model.hold('a'), model.hold('two steps')]
    const stepper = await first.api.send('two steps')
    ;(await stepping.next()).callTools(['nothing'])
    await stepping.next()
    const to = { thread: 'queue', mode: 'followup' }
    const receipts = [await first.api.send('a', to)]
    ;(await held.next()).say('half a rep')
    for (const text of ['b', 'c', 'd']) receipts.push(await first.api.send(text, to))
    await first.end('SIGKILL')

    const { api } = await spawn()
    ;(await held.next()).reply()
    await Promise.all(receipts.map(api.settled))
    expect(await api.replies(receipts[0])).toEqual(['re: a', 're: b', 're: c', 're: d'])
    expect(['a', 'b', 'c', 'd'].map((text) => model.callsWith(text).length)).toEqual([2, 1, 1, 1])
    expect(await requeuesOf(api, receipts[0])).toEqual(['crashed'])
    const events = await api.events(receipts[0])
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1))

    const resumed = await stepping.next()
    expect(resumed.body.messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'tool'])
    resumed.reply('done')
    expect(await api.settled(stepper)).toMatchObject({ reply: 'done', attempt: 2 })
  })

  test('after SIGTERM finds the turn handed back, with no crash counted', async (context) => {
    const { model, spawn, join } = await startCluster(context, kind)
    const first = await spawn()
    const held = model.hold('a')
    const receipt = await first.api.send('a')
    await held.next()
    expect(await first.end('SIGTERM')).toBe(0)
    expect(first.logs().filter(({ level }) => level >= 40)).toEqual([])

    const { api, logs } = await join()
    ;(await held.next()).reply()
    expect(await api.settled(receipt)).toMatchObject({ reply: 're: a', attempt: 2 })
    expect(await requeuesOf(api, receipt)).toEqual(['released'])
    expect(logs.join()).not.toContain('A node is dead')
  })

  test('fails a turn that kills its process every time, and completes its neighbours', async (context) => {
    const { model, spawn } = await startCluster(context, kind)
    let node = await spawn()
    const [poisonous, innocent] = [model.hold('poison'), model.hold('neighbour')]
    const neighbours = [await node.api.send('neighbour'), await node.api.send('neighbour')]
    const poison = await node.api.send('poison', { thread: 'poisoned' })
    await poisonous.next()
    const behind = await node.api.send('behind', { thread: 'poisoned' })
    const crash = async () => {
      await node.end('SIGKILL')
      node = await spawn()
    }

    await Promise.all([innocent.next(), innocent.next()])
    await crash()
    await Promise.all([poisonous.next(), innocent.next(), innocent.next()])
    // All three are suspects after this crash. A neighbour is slow, so it would die beside the poison.
    model.script('neighbour', (call) => setTimeout(() => call.reply(), 300))
    for (let crashes = 2; crashes < 5; crashes++) {
      await crash()
      await poisonous.next()
    }
    await crash()

    model.script('poison', (call) => call.reply())
    const { api } = node
    const ended = await until('the turn ends or runs again', async () => {
      const turn = await api.turn(poison)
      return (turn.endedAt || turn.attempt > 5) && turn
    })
    expect(ended).toMatchObject({ status: 'failed', error: { code: 'turn_crashed' }, attempt: 5 })
    for (const neighbour of neighbours)
      expect(await api.settled(neighbour)).toMatchObject({ reply: 're: neighbour', attempt: 3 })
    expect(await api.settled(behind)).toMatchObject({ status: 'completed' })
  })
}

describe.concurrent('with real signals', { timeout: 180_000 }, () => onBothDatabases('a restart', restarts))
