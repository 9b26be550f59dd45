import { describe, expect, test } from 'vitest'
import { hasPostgres } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { changeOfTurn, holdOpen } from '../rig/locks.ts'
import { runSql } from '../rig/postgres.ts'
import { until } from '../rig/until.ts'

describe.skipIf(!hasPostgres)('the fence', () => {
  const rig = useNode('postgres')

  const writes = { reply: (call) => call.reply('late'), step: (call) => call.callTools(['nothing']) }
  const changes = {
    takeover: 'attempt = attempt + 1',
    cancel: `status = 'cancelled', node_id = null, ended_at = now()`,
  }

  test.for([
    ['reply', 'takeover'],
    ['step', 'takeover'],
    ['reply', 'cancel'],
  ])('makes a %s wait for an uncommitted %s, and then refuses it', async ([write, change]) => {
    const text = `${write} ${change}`
    const held = rig.model.hold(text)
    const receipt = await rig.api.send(text)
    const call = await held.next()
    const update = changeOfTurn(changes[change])
    const uncommitted = await holdOpen(rig.database.url, update, receipt.turnId)
    writes[write](call)
    await uncommitted.waitedFor()
    await uncommitted.commit()

    // This waits for the conversation's lock, and so for the late write to be over.
    await rig.api.ok('POST', `/turns/${receipt.turnId}/cancel`)
    const types = (await rig.api.events(receipt)).map(({ type }) => type)
    expect(types).not.toContain('model.response')
    expect(await rig.api.turn(receipt)).toMatchObject({ status: 'cancelled', reply: null })
  })

  test('ends the model call of a turn that was taken with no word to its owner', async () => {
    const held = rig.model.hold('taken')
    const receipt = await rig.api.send('taken')
    const call = await held.next()
    await runSql(rig.database.url, changeOfTurn('attempt = 2'), [receipt.turnId])
    await until('the call is closed', () => call.response.closed)
    ;(await held.next()).reply()
    expect(await rig.api.settled(receipt)).toMatchObject({ reply: 're: taken', attempt: 3 })
  })
})
