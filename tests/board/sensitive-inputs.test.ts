import { randomUUID } from 'node:crypto'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newDatabase } from '../rig/databases.ts'
import { startModelServer } from '../rig/model-server.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { spawnNode } from '../rig/processes.ts'
import { columnsWith } from '../rig/stored.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { createWebhook } from '../rig/webhooks.ts'
import { reaches, read } from './work.ts'

describe.skipIf(!hasPostgres)('a workflow’s sensitive input', async () => {
  const service = await startToolServer(({ input, answer }) =>
    answer(`Took ${String(input.card).split(' ').at(-1)}.`),
  )
  const model = await startModelServer()
  const endings: (() => unknown)[] = [service.close, model.close]
  afterAll(async () => {
    for (const end of endings) await end()
  })

  const paying = (tool: string, card: object) => ({
    agent: 'helper',
    title: 'Pay {{inputs.order}} with {{inputs.card}}',
    inputs: { order: 'string', card },
    steps: {
      think: { title: '{{inputs.card}}', prompt: 'Is {{inputs.card}} good for {{inputs.order}}?' },
      confirm: { needs: 'think', approval: 'Charge {{inputs.card}}?' },
      pay: { needs: 'confirm', tool, input: { order: '{{inputs.order}}', card: 'Visa {{inputs.card}}' } },
    },
  })
  const config = configFor(model, {
    agents: { helper: { tools: { allow: ['workflow_*'], ask: ['plain', 'guarded'] } } },
    tools: { plain: service.tool('plain'), guarded: service.tool('guarded', { sensitive: 'card' }) },
    workflows: {
      marked: paying('plain', { sensitive: true }),
      unmarked: paying('guarded', {}),
      literal: {
        agent: 'helper',
        steps: { pay: { tool: 'guarded', input: { order: 'a', card: 'in-the-config' } } },
      },
    },
  })
  let node: Awaited<ReturnType<typeof spawnNode>>
  let database: Awaited<ReturnType<typeof newDatabase>>
  beforeAll(async () => {
    database = await newDatabase('postgres')
    node = await spawnNode(database, config, {
      env: { TURNKEEP_LOG_LEVEL: 'debug' },
      onFinished: (end) => void endings.unshift(end),
    })
  })

  const newInputs = () => ({ order: randomUUID(), card: `card-${randomUUID()}` })
  const approvalAt = async (item: { id: string }, index: number) =>
    approvalOf(
      node.api,
      await until('the step runs', async () => (await read(node.api, item)).tasks[index].run),
    )

  /** All that the API, the model and the log were shown. */
  async function everythingShown(item: { id: string }) {
    const { api } = node
    const lists = [
      'work',
      'workflows',
      'approvals',
      'actions',
      'audit',
      'alerts',
      'schedules',
      'webhooks',
      'conversations',
    ]
    const paths = [...lists.map((name) => `/${name}`), `/work/${item.id}`, `/work/${item.id}/history`]
    for (const { run } of (await read(api, item)).tasks)
      paths.push(`/conversations/${run.conversationId}/events`, `/turns/${run.turnId}`)
    const answers = await Promise.all(paths.map((path) => api.ok('GET', path)))
    return JSON.stringify([answers, model.calls.map(({ body }) => body), node.output])
  }

  /** Approves both steps, and gives the columns that hold the card in the end. */
  async function finish(item: { id: string }, { order, card }: ReturnType<typeof newInputs>) {
    const question = await approvalAt(item, 1)
    expect(question.input).toEqual({ question: 'Charge [redacted]?' })
    await decide(node.api, question, 'approve')
    const call = await approvalAt(item, 2)
    expect(call.input).toEqual({ order, card: '[redacted]' })
    expect(await everythingShown(item)).not.toContain(card)
    await decide(node.api, call, 'approve')
    const done = await reaches(node.api, item, 'done')
    expect([done.title, done.tasks[2].output]).toEqual([`Pay ${order} with [redacted]`, 'Took [redacted].'])
    expect(service.requestsFor(order).map(({ input }) => input.card)).toEqual([`Visa ${card}`])
    expect(await everythingShown(item)).not.toContain(card)
    return columnsWith(database, card)
  }

  test.for(['marked', 'unmarked'])('reaches only its tool, and is then in no table: %s', async (name) => {
    const inputs = newInputs()
    const item = await node.api.ok('POST', `/workflows/${name}/start`, { inputs })
    await approvalAt(item, 1)
    expect(await columnsWith(database, inputs.card)).toEqual(['work_items.inputs'])
    expect(await finish(item, inputs)).toEqual([])
  })

  test('is masked in the call of a model that starts the workflow', async () => {
    const inputs = newInputs()
    await ended(
      node.api,
      await node.api.send(plan(model, [['workflow_start', { workflow: 'marked', inputs }]])),
    )
    const item = (await node.api.ok('GET', '/work')).items.find(({ title }) => title.includes(inputs.order))
    expect(await finish(item, inputs)).toEqual([])
  })

  test('stays with a schedule, which shows the mask and keeps the value when that comes back', async () => {
    const [{ api }, inputs] = [node, newInputs()]
    const made = await api.ok('POST', '/schedules', {
      name: 'pay',
      every: '24h',
      workflow: 'marked',
      inputs: { ...inputs, order: 'a' },
    })
    expect(made.workflow.inputs).toEqual({ order: 'a', card: '[redacted]' })
    await api.ok('PATCH', `/schedules/${made.id}`, {
      inputs: { ...made.workflow.inputs, order: inputs.order },
    })
    const { itemId } = await api.ok('POST', `/schedules/${made.id}/runs`)
    expect(await finish({ id: itemId }, inputs)).toEqual(['schedules.workflow'])
  })

  test('is not shown as a webhook’s fixed input', async () => {
    const inputs = { order: '{{ payload.order }}', card: newInputs().card }
    const hook = await createWebhook(node.api, { workflow: 'marked', inputs })
    expect(hook.inputs).toEqual({ ...inputs, card: '[redacted]' })
  })

  test('that the config writes into a step is dropped when the item is cancelled', async () => {
    const item = await node.api.ok('POST', '/workflows/literal/start', {})
    const approval = await approvalAt(item, 0)
    const { version } = await read(node.api, item)
    await node.api.ok('POST', `/work/${item.id}/close`, { version, cancel: true })
    await ended(node.api, approval)
    expect(await columnsWith(database, 'in-the-config')).toEqual([])
  })
})
