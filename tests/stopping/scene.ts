/** A gateway and a runtime in processes of their own, with an agent that can set everything going. */
import { afterAll, beforeAll } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import type { ConfigParts } from '../rig/config.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

export const tools = {
  allow: ['delegate', 'handoff', 'follow_up', 'board_*', 'schedule_create', 'workflow_start', 'pay'],
}

type Cluster = Awaited<ReturnType<typeof startCluster>>
type Receipt = { conversationId: string }

export function useScene(parts: ConfigParts = {}) {
  const cleanUps: (() => unknown)[] = []
  const scene = {} as Pick<Cluster, 'model' | 'sql'> & {
    api: Awaited<ReturnType<Cluster['spawn']>>['api']
    service: Awaited<ReturnType<typeof startToolServer>>
    url: string
  }
  beforeAll(async () => {
    const service = await startToolServer()
    cleanUps.push(service.close)
    const context = { onTestFinished: (cleanUp: () => unknown) => cleanUps.push(cleanUp) }
    const { model, sql, spawn, database } = await startCluster(context as never, 'postgres', {
      agents: { helper: { tools } },
      tools: { pay: service.tool('pay') },
      ...parts,
    })
    const [{ api }] = await Promise.all([spawn('gateway'), spawn('runtime')])
    Object.assign(scene, { model, sql, api, service, url: (database as { url: string }).url })
  })
  afterAll(async () => {
    for (const cleanUp of cleanUps.toReversed()) await cleanUp()
  })

  const setJobsPausedOn = (at: string) =>
    scene.sql(`update turnkeep_queue.queue set paused_on = ${at} where name = 'errands'`)

  return {
    scene,
    /** Holds every job back meanwhile, and so the news of a stop. */
    async withoutJobs<A>(work: () => Promise<A>) {
      await setJobsPausedOn('now()')
      return work().finally(() => setJobsPausedOn('null'))
    },
    /** Until no turn is open and no job or schedule is due. */
    quiet: () =>
      until('all is quiet', async () => {
        const busy = await scene.sql(`select 1 from turnkeep.turns where ended_at is null
          union all select 1 from turnkeep_queue.job where start_after < now() + interval '5 seconds'
          union all select 1 from turnkeep.schedules where next_at < now() + interval '5 seconds'`)
        return busy.length === 0
      }),
    background: async ({ conversationId }: Receipt) =>
      (await scene.api.ok('GET', `/conversations/${conversationId}/background`)).items,
    say: async (text: string, { conversationId }: Receipt) =>
      (await scene.api.ask(text, { conversationId })).reply,
    notices: async (receipt: Receipt) =>
      (await scene.api.events(receipt)).filter(({ type }) => type === 'notice').map(({ data }) => data),
  }
}
