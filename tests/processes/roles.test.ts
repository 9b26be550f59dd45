import { describe, expect, test } from 'vitest'
import { requeuesOf, startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { openSocket } from '../rig/socket.ts'
import { until } from '../rig/until.ts'

describe.skipIf(!hasPostgres).concurrent('a gateway and a runtime in separate processes', () => {
  test('pass deltas across whole, and a cancel back, and let another runtime take over', async (context) => {
    const { model, spawn, join } = await startCluster(context)
    const [{ api }, runtime] = await Promise.all([join('gateway'), spawn('runtime')])
    const held = model.hold('stream')
    const receipt = await api.send('stream', { thread: 'roles' })
    const call = await held.next()
    call.say('before you came, ')
    const socket = await openSocket(api)
    await socket.call('conversations.subscribe', { conversationId: receipt.conversationId, after: 0 })
    const draft = () => socket.deltas().reduce((text, delta) => text.slice(0, delta.offset) + delta.text, '')
    await until('the text so far has crossed', () => draft() === 'before you came, ')

    // Many times what a notification holds, in the characters that take the most room there.
    const large = `${'語😀'.repeat(5000)}${'\u0001'.repeat(3000)}"\\`
    call.say(large)
    await until('the large delta has crossed', () => draft().length >= large.length + 17)
    expect(draft()).toBe(`before you came, ${large}`)
    expect(socket.deltas().every(({ text }) => text.isWellFormed())).toBe(true)

    expect(await api.ok('POST', `/turns/${receipt.turnId}/cancel`)).toMatchObject({ status: 'cancelled' })
    await call.closed
    const orphaned = model.hold('next')
    const next = await api.send('next', { thread: 'roles' })
    await orphaned.next()
    await join('runtime')
    await runtime.end('SIGKILL')
    ;(await orphaned.next()).reply('taken over')
    await api.settled(next)
    expect(await api.replies(receipt)).toEqual(['taken over'])
    expect(await requeuesOf(api, next)).toEqual(['crashed'])
  })

  test('still run, follow and cancel turns when every notification is dropped', async (context) => {
    const { model, spawn, join, proxy } = await startCluster(context)
    const network = await proxy()
    network.notifications.dropping = true
    const [{ api }] = await Promise.all([join('gateway', network), spawn('runtime', network)])
    const to = { thread: 'deaf', mode: 'followup' }
    const [first, second] = [model.hold('a'), model.hold('b')]
    const receipt = await api.send('a', to)
    const socket = await openSocket(api)
    await socket.call('conversations.subscribe', { conversationId: receipt.conversationId, after: 0 })

    // Sent just as the turn before settles, and followed by no other traffic.
    ;(await first.next()).reply()
    const cancelled = await api.send('b', to)
    const call = await second.next()
    await api.ok('POST', `/turns/${cancelled.turnId}/cancel`)
    await call.closed
    expect(await api.ask('c', to)).toMatchObject({ status: 'completed' })

    const events = await api.events(receipt)
    await until('the subscriber has caught up', () => socket.events().length >= events.length)
    expect(socket.events()).toMatchObject(events)
    expect(socket.deltas()).toEqual([])
    expect(network.notifications.dropped).toBeGreaterThan(0)
  })
})
