/** Copies of an executor that speak the protocol themselves, so that a test decides which of them answers. */
import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { ended, plan, statusesOf } from '../rig/plans.ts'
import { until } from '../rig/until.ts'

onBothDatabases('copies of an executor', (kind) => {
  const executorTools = ['differing', 'silent', 'dying']
  const rig = useNode(kind, { agents: { helper: { executorTools, tools: { allow: ['*'] } } } })
  const send = (tool: string) => rig.api.send(plan(rig.model, [[tool, {}]]))
  const outcome = async (receipt) => [
    (await ended(rig.api, receipt)).reply,
    ...(await statusesOf(rig.api, receipt)),
  ]

  async function startCopy(name: string, ...tools: object[]) {
    const [api, instance] = [await rig.api.as('executor', { name }), randomUUID()]
    const ask = (method: string, params = {}) =>
      api.ok('POST', `/executors/${method}`, { instance, ...params })
    await ask('offer', { tools: tools.map((tool) => ({ input: { type: 'object' }, ...tool })) })
    const take = async () => (await until('it is called', async () => (await ask('take')).calls[0])).id
    async function answer(text: string) {
      const id = await take()
      expect(await ask('begin', { id })).toEqual({ run: true })
      await ask('finish', { id, outcome: { kind: 'answered', text } })
    }
    return { ask, take, answer }
  }

  test('each get only the calls of tools that they offer as the newest does', async () => {
    const older = await startCopy('differing', { name: 'do', effect: 'unsafe' }, { name: 'old' })
    const newer = await startCopy('differing', { name: 'do', effect: 'read' })
    expect((await rig.api.ok('GET', '/executors')).items).toMatchObject([
      { copies: 2, tools: ['do', 'old'], differingTools: ['do', 'old'] },
    ])
    const receipt = await send('differing_do')
    const id = await newer.take()
    // The second of these waits until the call is no longer assigned to one copy.
    for (const wait of [0, 2]) expect((await older.ask('take', { wait })).calls).toEqual([])
    expect(await older.ask('begin', { id })).toEqual({ run: false })
    await newer.answer('Newer.')
    expect(await outcome(receipt)).toEqual([expect.stringContaining('Newer.'), 'succeeded'])

    await Promise.all([older.answer('Only here.'), send('differing_old').then(outcome)])
    await newer.ask('leave')
    const [, [reply]] = await Promise.all([older.answer('Older.'), send('differing_do').then(outcome)])
    expect(reply).toContain('Older.')
  })

  test('pass a call on if its copy does not take it', async () => {
    const [silent, living] = [
      await startCopy('silent', { name: 'do' }),
      await startCopy('silent', { name: 'do' }),
    ]
    await living.ask('take', { limit: 0, wait: 0 })
    const receipt = await send('silent_do')
    const id = await silent.take()
    await living.answer('Taken over.')
    expect(await silent.ask('begin', { id })).toEqual({ run: false })
    expect(await outcome(receipt)).toEqual([expect.stringContaining('Taken over.'), 'succeeded'])
  })

  test('repeat what a lost copy had begun only if that is safe', async () => {
    const tools = [{ name: 'pay' }, { name: 'put', effect: 'idempotent' }]
    const staying = await startCopy('dying', ...tools)
    async function loseDuring(tool: string) {
      const lost = await startCopy('dying', ...tools)
      const receipt = await send(tool)
      expect(await lost.ask('begin', { id: await lost.take() })).toEqual({ run: true })
      await lost.ask('leave')
      return receipt
    }
    expect((await outcome(await loseDuring('dying_pay')))[1]).toBe('unknown')
    expect((await staying.ask('take', { wait: 0 })).calls).toEqual([])
    const receipt = await loseDuring('dying_put')
    await staying.answer('Again.')
    expect(await outcome(receipt)).toEqual([expect.stringContaining('Again.'), 'succeeded'])
  })

  test('may offer only so many different lists', async () => {
    for (let count = 0; count < 8; count++) await startCopy('many', { name: `do${count}` })
    await expect(startCopy('many', { name: 'another' })).rejects.toThrow('8 different lists of tools')
  })
})
