import { expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { isSummary, type ModelCall } from '../rig/model-server.ts'
import { ended } from '../rig/plans.ts'
import { until } from '../rig/until.ts'

test.skipIf(!hasPostgres)(
  'after kill -9 in a compaction, another process writes one checkpoint, pays for the lost call and goes on',
  async (context) => {
    const cluster = await startCluster(context, 'postgres', {
      agents: { helper: { contextWindow: 2000, budget: { tokensPerDay: 100_000 } } },
    })
    const { model } = cluster
    const [doomed, { api }] = [await cluster.spawn('runtime'), await cluster.join('gateway')]
    const send = (label: string) => api.send(`${label} ${'word '.repeat(200)}`, { thread: 't' })
    model.otherwise((call) => call.reply('Noted.'))
    model.summariseWith(() => {})
    for (const label of ['one', 'two', 'three']) await api.settled(await send(label))
    const receipt = await send('four')
    await until('the summariser is asked', () => model.calls.some(isSummary))
    await doomed.end('SIGKILL')

    model.summariseWith((call) => call.reply('A summary.'))
    const heir = await cluster.join('runtime')
    expect(await ended(api, receipt)).toMatchObject({ reply: 'Noted.', attempt: 2 })
    expect((await api.events(receipt)).filter(({ type }) => type === 'state.checkpoint')).toHaveLength(1)
    expect((await api.ok('GET', `/turns/${receipt.turnId}/calls`)).items.at(-1)).toMatchObject({
      purpose: 'summary',
      status: 'estimated',
      outputTokens: 600,
    })
    expect(
      await cluster.sql(`select tokens = (select sum(input_tokens + output_tokens) from turnkeep.calls) as agree
        from turnkeep.spending`),
    ).toEqual([{ agree: true }])

    // A process that has none of it in memory extends the request that the last one sent.
    await heir.stop()
    await cluster.join('runtime')
    await api.ask('five', { thread: 't' })
    const [before = '', after] = model.calls
      .slice(-2)
      .map(({ raw }: ModelCall) => JSON.stringify([raw.tools, raw.messages]).slice(0, -2))
    expect([before.includes('four'), after?.slice(0, before.length)]).toEqual([true, before])
  },
)
