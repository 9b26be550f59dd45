import { randomUUID } from 'node:crypto'
import { afterAll, expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { until } from '../rig/until.ts'
import { createWebhook } from '../rig/webhooks.ts'

const platform = await startTestSurface()
afterAll(platform.close)

const TOKEN = 'the-token-of-the-platform'
const team = platform.config({ delivery: { backoff: '0.02s', tries: 3 } })
const surfaces = {
  team: { ...team, options: { ...team.options, token: TOKEN } },
  hasty: platform.config({ delivery: { timeout: '1s', backoff: '0.02s' } }),
}

onBothDatabases('the outbox', (kind) => {
  const rig = useNode(kind, { surfaces })

  /** One conversation, whose replies go to an address of its own. */
  async function channel(surface = 'team') {
    const address = randomUUID()
    const hook = await createWebhook(rig.api, { thread: 'one', deliver: { surface, address } })
    async function reply(text: string) {
      rig.model.otherwise((call) => call.reply(text))
      const { body } = await hook.post({})
      await rig.api.settled(body)
      return body
    }
    return { address, hook, reply }
  }
  const deliveriesOf = async ({ turnId }: { turnId: string }) =>
    (await rig.api.ok('GET', `/deliveries?turnId=${turnId}`)).items
  const once = (status: string, turn: { turnId: string }) =>
    until(`it is ${status}`, async () => (await deliveriesOf(turn)).find((each) => each.status === status))
  const alertsOn = async ({ id }: { id: string }) =>
    (await rig.api.ok('GET', '/alerts')).items.filter(({ target }) => target === id)
  const callsOf = (key: string) => platform.callsFor(key).map(({ call }) => call)

  test('keeps a conversation’s order, and holds up no other conversation', async () => {
    const [slow, other] = [await channel(), await channel()]
    const held = platform.hold(slow.address)
    const first = await slow.reply('a1\n---\na2')
    expect(await deliveriesOf(first)).toMatchObject([{ status: 'pending', kind: 'reply' }])
    await slow.reply('b')
    await other.reply('c')
    expect(await platform.textsAt(other.address)).toEqual(['c'])
    ;(await held.next()).fail(429, 'Later.', 0.1)
    for (let posts = 0; posts < 3; posts++) (await held.next()).accept()
    expect(await platform.textsAt(slow.address, 3)).toEqual(['a1', 'a2', 'b'])
    const ids = platform.postsAt(slow.address).map(({ id }) => id)
    expect(await once('delivered', first)).toMatchObject({ parts: 2, receipts: ids.slice(0, 2) })
  })

  test('tells of a failed turn in one sentence, and says nothing of a cancelled one', async () => {
    const { address, hook } = await channel()
    rig.model.otherwise(() => {})
    const cancelled = (await hook.post({})).body
    await rig.api.ok('POST', `/turns/${cancelled.turnId}/cancel`)
    rig.model.otherwise((call) => call.refuse(400))
    const { error } = await rig.api.settled((await hook.post({})).body)
    expect(await platform.textsAt(address)).toEqual([error.detail])
    expect(platform.postsAt(address)[0]?.kind).toBe('failure')
    expect(await deliveriesOf(cancelled)).toEqual([])
  })

  test('waits as long as it is told to, and counts that as no failure', async () => {
    const { address, reply } = await channel()
    let refusals = 4
    platform.script(address, (request) =>
      refusals-- > 0 ? request.fail(429, 'Later.', 0.15) : request.accept(),
    )
    const { id } = await once('delivered', await reply('hello'))
    const calls = platform.callsFor(`${id}.1`)
    expect(calls.map(({ call }) => call)).toEqual(Array(5).fill('send'))
    expect(calls[4].at - calls[0].at).toBeGreaterThanOrEqual(600)
  })

  test('gives up at once on a wait that outlasts the delivery', async () => {
    const { address, reply } = await channel()
    platform.script(address, (request) => request.fail(429, 'Next week.', 604_800))
    expect((await once('dead', await reply('hello'))).error).toBe(
      'It could not be sent within 24 h. Next week.',
    )
  })

  test('looks for a post whose answer never came, and does not send it again', async () => {
    const { address, reply } = await channel('hasty')
    platform.script(address, (request) => request.store())
    const { receipts } = await once('delivered', await reply('hello'))
    expect(receipts).toHaveLength(1)
    expect(platform.postsAt(address).map((post) => post.id)).toEqual(receipts)
  })

  test('sends nothing while it cannot tell whether the post exists, even on an operator’s retry', async () => {
    const { address, reply } = await channel()
    platform.script(address, (request) => {
      platform.unsearchable.add(request.post.key)
      request.store()
      request.fail(502)
    })
    const turn = await reply('hello')
    const { id, error } = await once('dead', turn)
    expect([error, callsOf(`${id}.1`)]).toEqual(['Search is down.', ['send', 'find', 'find']])
    platform.unsearchable.clear()
    await rig.api.ok('POST', `/deliveries/${id}/retry`)
    await once('delivered', turn)
    expect(platform.postsAt(address)).toHaveLength(1)
  })

  test('makes a refused reply a visible dead letter, delivers the next, and resumes at the part that failed', async () => {
    const { address, reply } = await channel()
    platform.script(address, (request) =>
      request.post.text === 'a2' ? request.fail(403, `Not with ${TOKEN}.`) : request.accept(),
    )
    const first = await reply('a1\n---\na2')
    await reply('b')
    expect(await platform.textsAt(address, 2)).toEqual(['a1', 'b'])
    const dead = await once('dead', first)
    expect(dead).toMatchObject({ parts: 2, failures: 1, error: 'Not with [redacted].' })
    expect(await alertsOn(dead)).toMatchObject([{ kind: 'dead_letter' }])
    expect(rig.logs.join()).not.toContain(TOKEN)

    platform.script(address, (request) => request.accept())
    const retry = async () => (await rig.api.request('POST', `/deliveries/${dead.id}/retry`)).status
    expect((await Promise.all([retry(), retry()])).toSorted()).toEqual([200, 409])
    expect(await platform.textsAt(address, 3)).toEqual(['a1', 'b', 'a2'])
    expect(await alertsOn(dead)).toEqual([])
  })
})
