import { expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'

onBothDatabases('slots', (kind) => {
  const rig = useNode(kind, {
    agents: { busy: { workspace: 'busy' }, quiet: { workspace: 'quiet' } },
    runtime: { slots: 4 },
  })

  test('are shared fairly while one workspace floods the queue', async () => {
    const [flood, few] = [rig.model.hold('flood'), rig.model.hold('few')]
    const receipts = []
    for (let n = 0; n < 10; n++) receipts.push(await rig.api.send('flood', { agent: 'busy' }))
    // Its share is two. It borrows a third that nobody wants, and the fourth is kept back.
    const flooding = [await flood.next(), await flood.next(), await flood.next()]

    receipts.push(
      await rig.api.send('few', { agent: 'quiet' }),
      await rig.api.send('few', { agent: 'quiet' }),
    )
    const quiet = [await few.next()]
    expect(await rig.api.turn(receipts.at(-1))).toMatchObject({ status: 'queued' })

    // The borrowed slot goes back, past seven older jobs.
    flooding.pop().reply()
    quiet.push(await few.next())
    expect(rig.model.callsWith('flood')).toHaveLength(3)

    rig.model.script('flood', (call) => call.reply())
    for (const call of [...flooding, ...quiet]) call.reply()
    for (const turn of await Promise.all(receipts.map(rig.api.settled))) expect(turn.status).toBe('completed')
  })
})
