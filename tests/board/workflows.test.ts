import { Config, check } from '@turnkeep/contracts'
import { afterAll, describe, expect, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { approvalOf, decide, plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { change, holdTasks, reaches, read, statuses } from './work.ts'

const service = await startToolServer()
afterAll(service.close)

const calling = (tool: string) => ({
  agent: 'helper',
  inputs: { order: 'string' },
  steps: { call: { tool, input: { order: '{{inputs.order}}' }, retries: 2 } },
})

describe('a workflow', () => {
  const rig = useNode(eitherDatabase, {
    agents: { helper: { tools: { allow: ['workflow_*', 'note'], ask: ['refund'] } } },
    tools: Object.fromEntries(['note', 'refund', 'ungranted'].map((name) => [name, service.tool(name)])),
    workspaces: { default: { board: { retryDelay: '0.01s', maxRunning: 1 } } },
    workflows: {
      note: calling('note'),
      refund: calling('refund'),
      ungranted: calling('ungranted'),
      odd: {
        agent: 'helper',
        title: '{{inputs.name}}',
        inputs: { name: 'string' },
        steps: {
          heldOdd: { prompt: 'Price it.' },
          book: { needs: 'heldOdd', tool: 'note', input: { order: '{{steps.heldOdd.output.total}}' } },
          tell: { needs: 'heldOdd', prompt: 'Tell of {{steps.heldOdd.output.total}}.' },
        },
      },
      gate: {
        agent: 'helper',
        steps: { ok: { approval: 'Go?', retries: 1 }, after: { needs: 'ok', prompt: 'Go.' } },
      },
      pay: {
        agent: 'helper',
        title: 'Pay {{inputs.order}}',
        inputs: { order: 'string', copies: { type: 'number', default: 2 } },
        steps: {
          held: { prompt: 'Price {{inputs.order}}.' },
          ok: {
            needs: 'held',
            approval: { question: 'Pay {{steps.held.output.total}}?', approvers: 'operator' },
          },
          book: {
            needs: 'ok',
            tool: 'note',
            input: { order: 'paid', total: '{{steps.held.output.total}}', copies: '{{ inputs.copies }}' },
          },
        },
      },
    },
  })
  const start = (name: string, inputs = {}) => rig.api.ok('POST', `/workflows/${name}/start`, { inputs })
  const approvalIn = async (item: { id: string }, index: number) =>
    approvalOf(
      rig.api,
      await until('the step runs', async () => (await read(rig.api, item)).tasks[index].run),
    )

  test('runs a prompt, an approval and a tool call, and asks the model only for the prompt', async () => {
    const asked = holdTasks(rig.model)
    const item = await start('pay', { order: '{{inputs.copies}}' })
    const call = await asked('held')
    expect([item.title, call.unanswered[0]]).toEqual([
      'Pay {{inputs.copies}}',
      expect.stringMatching(/Price {{inputs.copies}}.$/),
    ])
    expect(call.body.tools?.map((tool) => tool.function.name)).not.toContain('workflow_approval')
    call.reply('{"total": 42}')
    const approval = await approvalIn(item, 1)
    expect([approval.input, service.requestsFor('paid')]).toEqual([{ question: 'Pay 42?' }, []])
    await reaches(rig.api, await start('note', { order: 'while it waits' }), 'done')
    await decide(await rig.api.as('operator', { name: 'olga' }), approval, 'approve')
    expect((await reaches(rig.api, item, 'done')).tasks[1].output).toBe('Approved by olga.')
    expect(service.requestsFor('paid').map(({ input }) => input)).toEqual([
      { order: 'paid', total: 42, copies: 2 },
    ])
    expect(rig.model.calls).toHaveLength(1)
  })

  test('fails a step whose placeholder finds nothing', async () => {
    const asked = holdTasks(rig.model)
    const item = await start('pay', { order: 7 })
    ;(await asked('held')).reply('About forty.')
    expect((await reaches(rig.api, item, 'blocked')).tasks[1].reason).toContain('is not JSON with that field')
  })

  test('stops at a denied approval, and does not ask again', async () => {
    const item = await start('gate')
    await decide(rig.api, await approvalIn(item, 0), 'deny', { reason: 'Not now' })
    const after = await reaches(rig.api, item, 'blocked')
    expect(statuses(after)).toEqual({ ok: 'failed', after: 'blocked' })
    expect(after.tasks[0]).toMatchObject({ runs: 1, reason: expect.stringContaining('Not now') })
    expect((await change(rig.api, item, 'ok', { status: 'done' })).status).toBe(409)
    expect((await change(rig.api, item, 'after', { dependsOn: [] })).status).toBe(409)
    await change(rig.api, item, 'ok', { status: 'cancelled' })
    expect((await change(rig.api, item, 'after', { status: 'cancelled' })).body.status).toBe('review')
  })

  test('holds a tool step to its agent’s policy', async () => {
    expect(
      (await reaches(rig.api, await start('ungranted', { order: 'no' }), 'blocked')).tasks[0].reason,
    ).toMatch(/^Denied/)
    const item = await start('refund', { order: 'asked' })
    const approval = await approvalIn(item, 0)
    expect([...service.requestsFor('no'), ...service.requestsFor('asked')]).toEqual([])
    await decide(rig.api, approval, 'approve')
    await reaches(rig.api, item, 'done')
  })

  test('retries a call that failed, and never one whose outcome is unknown', async () => {
    service.script('refused', (request) =>
      request.answer('', service.requestsFor('refused').length < 3 ? 400 : 200),
    )
    service.script('doubted', (request) => request.answer('', 502))
    expect((await reaches(rig.api, await start('note', { order: 'refused' }), 'done')).tasks[0].runs).toBe(3)
    const doubted = await start('note', { order: 'doubted' })
    expect((await reaches(rig.api, doubted, 'blocked')).tasks[0].runs).toBe(1)
    await change(rig.api, doubted, 'call', { status: 'ready' })
    const approval = await approvalIn(doubted, 0)
    expect(approval.why).toContain('whose outcome is unknown')
    await decide(rig.api, approval, 'deny')
    await reaches(rig.api, doubted, 'blocked')
    expect(service.requestsFor('doubted')).toHaveLength(1)
  })

  test('is started by a tool, whose conversation hears that it is done', async () => {
    const turn = await rig.api.ask(
      plan(rig.model, [
        ['workflow_list', {}],
        ['workflow_start', { workflow: 'note', inputs: { order: 'by tool' } }],
      ]),
    )
    expect(turn.reply).toContain('"name":"pay"')
    await until('it hears', async () =>
      (await rig.api.replies(turn)).some((reply) => reply.includes('is done.]')),
    )
    expect(service.requestsFor('by tool')).toHaveLength(1)
  })

  test('starts once for a key, and refuses wrong inputs by name', async () => {
    const post = async (body: object) => (await rig.api.request('POST', '/workflows/note/start', body)).body
    const both = await Promise.all([1, 2].map(() => post({ key: 'k', inputs: { order: 'keyed' } })))
    expect([both[0].id, both.map(({ duplicate }) => duplicate).sort()]).toEqual([both[1].id, [false, true]])
    expect((await post({ inputs: { ordr: 'x' } })).detail).toMatch(
      /inputs.ordr: .*Did you mean "order".*inputs.order: This is required/,
    )
  })

  test.each(['\\u0000', '\\ud800'])('goes on when a field of an output holds %s', async (odd) => {
    const asked = holdTasks(rig.model)
    const item = await rig.api.ok('POST', '/workflows/odd/start', { inputs: { name: 'Odd' } })
    ;(await asked('heldOdd')).reply(`{"total": "a${odd}"}`)
    await until('it has ended', async () => (await read(rig.api, item)).status !== 'open')
  })
})

test.each([
  [{ a: { prompt: 'x', needs: 'b' }, b: { prompt: 'x', needs: 'a' } }, 'a → b → a'],
  [{ a: { prompt: 'x', needs: 'c' } }, 'No step is named "c"'],
  [{ a: { prompt: '{{steps.b.output}}' }, b: { prompt: 'x' } }, 'nor the output of a step that this needs'],
  [{ a: { tool: 't', input: { deep: ['{{inputs.vendr}}'] } } }, 'Did you mean "inputs.vendor"?'],
  [{ a: { prompt: 'x', tool: 't' } }, 'exactly one of'],
  [{ a: { prompt: 'x', agent: 'helpr' } }, 'Did you mean "helper"?'],
])('the config refuses the steps %j', (steps, message) => {
  const workflows = { flow: { agent: 'helper', inputs: { vendor: null }, steps } }
  expect(check(Config, configFor({ baseUrl: 'http://127.0.0.1:1/v1' }, { workflows }))).toMatchObject({
    mistakes: [{ message: expect.stringContaining(message) }],
  })
})
