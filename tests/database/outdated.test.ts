import { expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { until } from '../rig/until.ts'

test.skipIf(!hasPostgres)(
  'a node that the schema has passed finishes its turns and claims no more',
  async (context) => {
    const { model, join, sql } = await startCluster(context)
    const { api, url, logs } = await join()
    const slow = model.hold('slow')
    const running = await api.send('slow')
    const call = await slow.next()

    await sql('insert into turnkeep.migrations (version) values (9000)')
    const ready = () => fetch(`${url}/readyz`)
    await until('it is not ready', async () => (await ready()).status === 503)
    expect((await (await ready()).json()).detail).toMatch(/schema is newer .* upgrade/)
    expect(logs.filter((line) => line.includes('schema is newer'))).toHaveLength(1)

    const next = await api.send('for a newer node')
    call.reply()
    expect((await api.settled(running)).status).toBe('completed')
    expect((await api.ok('GET', `/turns/${next.turnId}?wait=2`)).status).toBe('queued')
    expect(await sql('select from turnkeep_queue.job where id = $1', next.turnId)).toHaveLength(1)
  },
)
