import { expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'

onBothDatabases('slots', (kind) => {
  const rig = useNode(kind, {
    agents: { busy: { workspace: 'busy' }, quiet: { workspace: 'quiet' } },
    runtime: { slots: 4 },
  })

  test('go one at a time to a conversation, however it floods', async () => {
    const held = rig.model.hold('torrent')
    const to = { agent: 'busy', thread: 'torrent', mode: 'followup' }
    const receipts = []
    for (let n = 0; n < 10; n++) receipts.push(await rig.api.send('torrent', to))
    const first = await held.next()
    expect((await rig.api.ask('beside it', { agent: 'busy' })).reply).toBe('re: beside it')
    expect(rig.model.callsWith('torrent')).toHaveLength(1)

    rig.model.script('torrent', (call) => call.reply())
    first.reply()
    expect((await rig.api.settled(receipts.at(-1))).status).toBe('completed')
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
