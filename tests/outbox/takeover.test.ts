import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newDatabase, scratchFolder } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'
import { holdOpen } from '../rig/locks.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { until } from '../rig/until.ts'
import { createWebhook } from '../rig/webhooks.ts'

const platform = await startTestSurface()
afterAll(platform.close)
const parts = { surfaces: { team: platform.config() } }

describe.runIf(hasPostgres)('across nodes', () => {
  test('after a kill between send and receipt each part is posted once, and a repeat names the same turn', async (context) => {
    const cluster = await startCluster(context, 'postgres', parts)
    cluster.model.otherwise((call) => call.reply('one\n---\ntwo\n---\nthree'))
    const doomed = await cluster.spawn()
    const sent = []
    for (const address of ['posted', 'lost']) {
      const held = platform.hold(address)
      const hook = await createWebhook(doomed.api, { deliver: { surface: 'team', address } })
      const { body } = await hook.post({}, { 'idempotency-key': 'once' })
      ;(await held.next()).accept()
      const second = await held.next()
      if (address === 'posted') second.store()
      platform.script(address, (request) => request.accept())
      sent.push({ address, hook, body, key: second.post.key })
    }
    const heir = await cluster.join()
    await doomed.end('SIGKILL')

    for (const { address, hook, body } of sent) {
      expect(await platform.textsAt(address, 3)).toEqual(['one', 'two', 'three'])
      const again = await hook.post({}, { 'idempotency-key': 'once' }, heir.api)
      expect(again.body).toEqual({ ...body, duplicate: true })
    }
    expect(sent.map(({ key }) => platform.callsFor(key).map(({ call }) => call))).toEqual([
      ['send', 'find'],
      ['send', 'find', 'send'],
    ])
    expect(cluster.model.calls).toHaveLength(2)
  })

  test('a node that has lost a delivery sends no further part', async (context) => {
    const cluster = await startCluster(context, 'postgres', parts)
    cluster.model.otherwise((call) => call.reply('one\n---\ntwo'))
    const { api } = await cluster.join()
    const held = platform.hold('fenced')
    await (await createWebhook(api, { deliver: { surface: 'team', address: 'fenced' } })).post({})
    const first = await held.next()
    platform.script('fenced', (request) => request.accept())
    // As a claim would leave it, by a node that then died too.
    await cluster.sql('update turnkeep.deliveries set attempt = attempt + 1, node_id = gen_random_uuid()')
    first.accept()
    expect(await platform.textsAt('fenced', 2)).toEqual(['one', 'two'])
    expect(platform.callsFor(first.post.key).map(({ call }) => call)).toEqual(['send', 'find'])
  })

  test('a node that froze between two parts does not send the second on waking', async (context) => {
    const cluster = await startCluster(context, 'postgres', parts)
    cluster.model.otherwise((call) => call.reply('one\n---\ntwo'))
    const frozen = await cluster.spawn()
    await cluster.sql(`create function pause() returns trigger language plpgsql
      as 'begin perform pg_advisory_xact_lock(1); return null; end'`)
    await cluster.sql(`create constraint trigger pause after update on turnkeep.deliveries initially deferred
      for each row when (cardinality(new.receipts) = 1) execute function pause()`)
    const lock = await holdOpen(cluster.database.url, 'select pg_advisory_xact_lock(1)')
    await (await createWebhook(frozen.api, { deliver: { surface: 'team', address: 'frozen' } })).post({})
    await lock.waitedFor()
    frozen.child.kill('SIGSTOP')
    await lock.commit()
    // As the end of its lease would leave it.
    await cluster.sql('update turnkeep.deliveries set node_id = null')
    // The sleep is longer than a permit lasts, and too short for the connection to be given up.
    await Promise.all([cluster.join(), sleep(2000)])
    await platform.textsAt('frozen', 2)
    frozen.child.kill('SIGCONT')
    await frozen.api.ask('awake')
    expect(await frozen.end('SIGTERM')).toBe(0)
    expect(await platform.textsAt('frozen', 2)).toEqual(['one', 'two'])
  })

  test('a reply that a runtime wrote waits for a gateway, and expires if none comes in time', async (context) => {
    const cluster = await startCluster(context, 'postgres', parts)
    const gateway = await cluster.join('gateway')
    for (const address of ['fresh', 'stale'])
      await (await createWebhook(gateway.api, { deliver: { surface: 'team', address } })).post({})
    await gateway.stop()
    await cluster.join('runtime')
    await until(
      'both are written',
      async () => (await cluster.sql('select from turnkeep.deliveries')).length === 2,
    )
    await cluster.sql(
      `update turnkeep.deliveries set queued_at = now() - interval '25 h' where address = 'stale'`,
    )

    const { api } = await cluster.join('gateway')
    await platform.textsAt('fresh')
    const dead = await until(
      'one is dead',
      async () => (await api.ok('GET', '/deliveries?status=dead')).items[0],
    )
    expect([dead.error, platform.postsAt('stale')]).toEqual(['It could not be sent within 24 h.', []])
    await api.ok('POST', `/deliveries/${dead.id}/retry`)
    await platform.textsAt('stale')
  })

  test.each([
    ['export const other = 1', /surfaces\.team: .* exports no function as "default"/],
    ['export default () => ({ send() {} })', /must return an object with the methods "send" and "find"/],
    ['export default () => { throw new Error("Give a token.") }', /surfaces\.team: Give a token\./],
  ])('a node does not start with the module `%s`', async (source, message) => {
    const path = join(scratchFolder(), 'surface.ts')
    writeFileSync(path, source)
    const config = configFor(
      { baseUrl: 'http://127.0.0.1:1/v1' },
      { surfaces: { team: { type: 'module', path } } },
    )
    await expect(startInProcess(await newDatabase('postgres'), config)).rejects.toThrow(message)
  })
})
