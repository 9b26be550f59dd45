/** What a turn costs the database. A feature that adds a commit or a round trip to every turn fails here. */
import { describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { startToolServer } from '../rig/tool-server.ts'

const TURNS = 20

describe.skipIf(!hasPostgres)('with auth, recall and a budget, in one process,', () => {
  /** The node's polls can only add to a turn's counts, so this gives the least of many turns. */
  async function costOf(context, text: string) {
    const service = await startToolServer()
    context.onTestFinished(service.close)
    const helper = { tools: { allow: ['memory_*', 'ship'] }, budget: { tokensPerDay: 1e9 } }
    const parts = { agents: { helper }, tools: { ship: service.tool('ship') } }
    const { join, proxy, model } = await startCluster(context, 'postgres', parts)
    const network = await proxy()
    const { api } = await join('all', network)
    await api.ok('POST', '/agents/helper/memories', { text: 'Every parcel leaves at noon.' })
    let orders = 0
    model.script('ship a parcel', (call) =>
      call.body.messages.at(-1).role === 'tool'
        ? call.reply('sent')
        : call.callTools(['ship', { order: `${++orders}` }]),
    )
    const { headers } = await api.as('app')
    const body = JSON.stringify({ model: 'helper', user: 'ada', messages: [{ role: 'user', content: text }] })

    const least = { commits: Infinity, roundTrips: Infinity }
    for (let turn = 0; turn < TURNS; turn++) {
      const before = { ...network.counts }
      const response = await fetch(`${api.url}/v1/chat/completions`, {
        method: 'POST',
        headers: { ...headers, 'content-type': 'application/json', 'turnkeep-thread': 'chat' },
        body,
      })
      expect([response.status, (await response.json()).choices.length]).toEqual([200, 1])
      for (const key in least) least[key] = Math.min(least[key], network.counts[key] - before[key])
    }
    expect(JSON.stringify(model.calls.at(-1).raw)).toContain('leaves at noon')
    // The one conflict is the day's first reservation, which finds no daily total yet.
    return { ...least, conflicts: network.counts.conflicts, toolCalls: orders }
  }

  test('a plain turn takes three commits and six round trips', async (context) => {
    expect(await costOf(context, 'where is my parcel')).toEqual({
      commits: 3,
      roundTrips: 6,
      conflicts: 1,
      toolCalls: 0,
    })
  })

  test('a step with an unsafe tool adds three commits and four round trips', async (context) => {
    expect(await costOf(context, 'ship a parcel')).toEqual({
      commits: 6,
      roundTrips: 10,
      conflicts: 1,
      toolCalls: TURNS,
    })
  })
})
