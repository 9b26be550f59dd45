import { describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

async function setUp(context) {
  const [platform, tools] = [await startTestChat(), await startToolServer()]
  context.onTestFinished(() => Promise.all([platform.close(), tools.close()]))
  const cluster = await startCluster(context, 'postgres', {
    agents: { helper: { tools: { allow: ['refund'] } } },
    tools: { refund: tools.tool('refund') },
    surfaces: { chat: platform.config() },
  })
  return { platform, tools, cluster, node: await cluster.join() }
}

describe.runIf(hasPostgres)('a reload', () => {
  test('hands a draft and its sign of work to the changed surface', async (context) => {
    const { platform, cluster, node } = await setUp(context)
    const held = cluster.model.hold('grow')
    const { id, address } = await platform.at(node.api).say('grow')
    const call = await held.next()
    call.say('Half')
    const { key } = await until('a draft is up', () => platform.postsAt(address)[0])

    const chat = platform.config({ messagesPerMinute: 5 })
    expect(await node.reload(cluster.edition({ surfaces: { chat } }))).toBe(true)
    await until('the new surface shows it', () => platform.postsAt(address).some((post) => post.key !== key))
    call.reply(' and whole.')
    expect(await platform.textsAt(address)).toEqual(['Half and whole.'])
    await until('the sign of work is gone', () => !platform.working.has(id))
  })

  test('that drops a surface leaves it to a gateway that still has it', async (context) => {
    const { platform, cluster, node } = await setUp(context)
    const listens = () => platform.calls.filter(({ method }) => method === 'listen').length
    await until('the first listens', () => listens() === 1)
    await cluster.join()
    expect(await node.reload(cluster.edition({ surfaces: {} }))).toBe(true)
    await until('the second listens', () => listens() === 2)
  })

  test('that drops a surface stops the tools of its people', async (context) => {
    const { platform, tools, cluster, node } = await setUp(context)
    const held = cluster.model.hold('pay')
    await platform.at(node.api).say('pay')
    const call = await held.next()
    await node.reload(cluster.edition({ surfaces: {} }))
    call.callTools(['refund', { order: 'o1' }])
    await until('the call is denied', async () =>
      (await node.api.ok('GET', '/actions')).items.some(({ status }) => status === 'denied'),
    )
    expect(tools.requestsFor('o1')).toEqual([])
  })
})
