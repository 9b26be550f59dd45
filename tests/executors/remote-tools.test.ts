import { randomUUID } from 'node:crypto'
import { describe, expect, onTestFinished, test } from 'vitest'
import { defineTool, runExecutor, ToolRefusal, z } from '../../cli/src/index.ts'
import type { Api } from '../rig/api.ts'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { runSql } from '../rig/postgres.ts'
import { openSocket } from '../rig/socket.ts'
import { until } from '../rig/until.ts'

onBothDatabases('an executor', (kind) => {
  const rig = useNode(kind, {
    agents: {
      helper: { executorTools: ['lab'], tools: { allow: ['lab_do', 'delegate'], ask: ['lab_gated'] } },
      unlinked: { tools: { allow: ['*'] } },
      away: { workspace: 'away', executorTools: ['lab'], tools: { allow: ['*'] } },
    },
    limits: { messageBytes: 10_000, attachmentBytes: 0 },
  })
  const tokenOf = (name = 'lab', fields = {}) => rig.api.as('executor', { name, ...fields })
  async function call(tool: string, input = {}, fields = {}) {
    const receipt = await rig.api.send(plan(rig.model, [[tool, input]]), fields)
    const { reply } = await ended(rig.api, receipt)
    return [...(await statusesOf(rig.api, receipt)), reply]
  }

  async function start(api: Api, run: (what: string, context) => unknown) {
    const tool = defineTool({
      description: '',
      input: z.object({ what: z.string().default('') }),
      run: ({ what }, context) => run(what, context),
    })
    const stopping = new AbortController()
    let isConnected = false
    const done = runExecutor({
      ...api,
      tools: { do: tool, gated: tool, ungranted: tool },
      signal: stopping.signal,
      onStatus: ({ connected }) => (isConnected = connected),
    }).catch((error) => error)
    const stop = () => Promise.resolve(stopping.abort()).then(() => done)
    onTestFinished(stop)
    await until('it has connected', () => isConnected)
    return { stop, done }
  }

  test('offers tools, which need a grant, an approval and an agent of its workspace that names it', async () => {
    const ran: string[] = []
    await start(
      await tokenOf(),
      (what, { principal, approver }) => `${ran.push(what)} ${principal.user} ${approver?.name}`,
    )
    expect(await call('lab_do', { what: 'a' }, { user: 'ann' })).toEqual([
      'succeeded',
      '[Executor "lab"] Result:\n1 ann undefined',
    ])
    expect((await call('lab_ungranted'))[0]).toBe('denied')
    expect((await call('lab_do', { what: 1 }))[1]).toContain('what must be string')
    for (const agent of ['unlinked', 'away'])
      expect((await call('lab_do', {}, { agent }))[1]).toContain('no tool named')
    const gated = await rig.api.send(plan(rig.model, [['lab_gated', { what: 'b' }]]))
    const approval = await approvalOf(rig.api, gated)
    expect(ran).toEqual(['a'])
    await decide(rig.api, approval, 'approve')
    expect((await ended(rig.api, gated)).reply).toContain('2 undefined server')
  })

  test('is honest about how a call ended, and where', async () => {
    const { stop } = await start(await tokenOf(), (what) => {
      if (what === 'large') return '\0'.repeat(100_000)
      throw what === 'refuse' ? new ToolRefusal('No.') : new Error('Snap.')
    })
    expect(await call('lab_do', { what: 'refuse' })).toEqual(['failed', 'Error: [Executor "lab"] No.'])
    expect(await call('lab_do', { what: 'throw' })).toEqual([
      'unknown',
      expect.stringContaining('[Executor "lab"] Snap.'),
    ])
    expect(await call('lab_do', { what: 'large' })).toEqual([
      'succeeded',
      expect.stringContaining('that an executor can send'),
    ])
    expect(await stop()).toBeUndefined()
    expect(await call('lab_do')).toEqual([
      'failed',
      'Error: [Executor "lab"] It is not connected, so nothing ran.',
    ])
    expect((await rig.api.ok('GET', '/executors')).items).toMatchObject([
      { name: 'lab', connected: false, tools: ['do', 'gated', 'ungranted'] },
    ])
  })

  test('aborts the call of a cancelled turn, and finishes the others before it stops', async () => {
    const running: { signal: AbortSignal; resolve(text: string): void }[] = []
    const { stop } = await start(
      await tokenOf(),
      (_, { signal }) => new Promise((resolve) => running.push({ signal, resolve })),
    )
    const { turnId } = await rig.api.send(plan(rig.model, [['lab_do', { what: 'cancel' }]]))
    const first = await until('it runs', () => running.shift())
    await rig.api.ok('POST', `/turns/${turnId}/cancel`)
    await until('it is aborted', () => first.signal.aborted)

    const calling = call('lab_do', { what: 'finish' })
    const second = await until('it runs', () => running.shift())
    const stopped = stop()
    second.resolve('Done.')
    expect(await Promise.all([calling, stopped])).toEqual([
      ['succeeded', expect.stringContaining('Done.')],
      undefined,
    ])
  })

  test('shares its calls with a second copy, which serves on alone until its token is revoked', async () => {
    const token = await tokenOf()
    const running: { copy: string; finish(): void }[] = []
    const hold = (copy: string) => (what: string) =>
      what ? new Promise((resolve) => running.push({ copy, finish: () => resolve(copy) })) : copy
    const [first, second] = [await start(token, hold('first')), await start(token, hold('second'))]
    expect((await rig.api.ok('GET', '/executors')).items).toMatchObject([{ copies: 2, differingTools: [] }])
    const calls = []
    for (const count of [1, 2]) {
      calls.push(call('lab_do', { what: `held ${count}` }))
      await until('it runs', () => running.length === count)
    }
    expect(running.map(({ copy }) => copy).sort()).toEqual(['first', 'second'])
    for (const { finish } of running) finish()
    expect((await Promise.all(calls)).map(([status]) => status)).toEqual(['succeeded', 'succeeded'])

    expect(await first.stop()).toBeUndefined()
    expect((await call('lab_do'))[1]).toContain('second')
    await rig.api.ok('DELETE', `/tokens/${token.id}`)
    expect(await second.done).toMatchObject({ code: 'unauthorized' })
    await expect(runExecutor({ ...rig.api, tools: {} })).rejects.toMatchObject({ code: 'forbidden' })
  })

  describe('that speaks the protocol itself', () => {
    async function connect(api: Api, instance = randomUUID()) {
      const socket = await openSocket(api)
      onTestFinished(() => socket.ws.close())
      return async (method: string, params = {}) => {
        const { result, error } = await socket.call(`executors.${method}`, { instance, ...params })
        return result ?? error.message
      }
    }
    const tools = [{ name: 'do', input: { type: 'object' } }]
    const answered = (text: string) => ({ kind: 'answered', text })

    test('shares a call with no other executor, and none with a process that did not begin it', async () => {
      const token = await tokenOf()
      const [own, twin] = [await connect(token), await connect(token)]
      const strangers = [
        await connect(await tokenOf('other')),
        await connect(await tokenOf('lab', { workspace: 'away' })),
      ]
      for (const each of [own, ...strangers]) await each('offer', { tools })
      const calling = call('lab_do', { what: 'shared' })
      const { id } = await until('it is called', async () => (await own('take')).calls[0])
      for (const stranger of strangers) {
        expect([(await stranger('take', { wait: 0 })).calls, await stranger('begin', { id })]).toEqual([
          [],
          { run: false },
        ])
      }
      const begun = [await own('begin', { id }), await own('begin', { id }), await twin('begin', { id })]
      expect(begun.map(({ run }) => run)).toEqual([true, true, false])
      for (const each of [twin, ...strangers]) await each('finish', { id, outcome: answered('Forged.') })
      await own('finish', { id, outcome: answered('Real.') })
      expect((await calling)[1]).toContain('Real.')
    })

    test('may not begin the call of a turn that was cancelled', async () => {
      const own = await connect(await tokenOf())
      await own('offer', { tools })
      const { turnId } = await rig.api.send(plan(rig.model, [['lab_do', { what: 'late' }]]))
      const { id } = await until('it is called', async () => (await own('take')).calls[0])
      await rig.api.ok('POST', `/turns/${turnId}/cancel`)
      expect(await own('begin', { id })).toEqual({ run: false })
      await until(
        'it is known to have failed',
        async () => (await statusesOf(rig.api, { turnId }))[0] === 'failed',
      )
    })

    // Only on PostgreSQL can a test hold a job back.
    test.for(kind === 'postgres' ? [1, 2] : [])(
      'may not begin a call %i turns below a stop, of which no job has brought the news yet',
      async (depth) => {
        const own = await connect(await tokenOf())
        await own('offer', { tools })
        let text = plan(rig.model, [['lab_do', { what: randomUUID() }]])
        for (let level = 0; level < depth; level++) text = plan(rig.model, [['delegate', { task: text }]])
        const { turnId } = await rig.api.send(text)
        const { id } = await until('it is called', async () => (await own('take')).calls[0])
        const pauseJobs = (at: string) =>
          runSql(rig.database.url, `update turnkeep_queue.queue set paused_on = ${at} where name = 'errands'`)
        await pauseJobs('now()')
        onTestFinished(async () => void (await pauseJobs('null')))
        await rig.api.ok('POST', `/turns/${turnId}/cancel`)
        expect(await own('begin', { id })).toEqual({ run: false })
      },
    )

    test('is told what is wrong with its offer', async () => {
      const own = await connect(await tokenOf())
      const offer = (...more: object[]) =>
        own('offer', { tools: more.map((each) => ({ ...tools[0], ...each })) })
      expect(await offer({}, {})).toBe('tools.do: Another tool has this name.')
      expect(await offer({ name: 'x'.repeat(61) })).toContain('longer than 64')
      expect(await offer({ input: { type: 'object', required: 1 } })).toContain('is no JSON Schema')
    })
  })

  test('has a token that is good for nothing else', async () => {
    const { url, headers, token, request } = await tokenOf()
    const { conversationId } = await rig.api.send('hello')
    const stream = { ...headers, accept: 'text/event-stream' }
    const paths = [
      '/v1/models',
      '/api/v1/changes',
      `/api/v1/conversations/${conversationId}/events`,
      `/api/v1/artifacts/${conversationId}/content`,
    ]
    for (const path of paths)
      expect([path, (await fetch(url + path, { headers: stream })).status]).toEqual([path, 403])
    expect((await request('POST', '/session', { token }, { origin: url })).body.detail).toContain(
      'cannot sign in',
    )
    await expect(tokenOf('my box')).rejects.toThrow('A name starts with a letter')
    await expect(tokenOf('lab', { user: 'ann' })).rejects.toThrow('has no')
    await expect((await rig.api.as('admin', { agents: ['unlinked'] })).as('executor')).rejects.toThrow('403')
  })
})
