/** Who reaches what, in every way of reaching it. The ways must agree, because one rule answers for all of them. */
import { afterAll, beforeAll, expect, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { approvalOf, decide, plan } from '../rig/plans.ts'
import { openSocket } from '../rig/socket.ts'
import { startToolServer } from '../rig/tool-server.ts'

const tools = await startToolServer()
afterAll(tools.close)

/** Everything below belongs to Ann, a user of the application `shop`, and to the agent `helper`. */
const ann = { user: 'ann', issuer: 'shop' }
const tokens = {
  admin: ['admin'],
  operator: ['operator'],
  'operator of another agent': ['operator', { agents: ['other'] }],
  'admin of another workspace': ['admin', { workspace: 'elsewhere' }],
  viewer: ['viewer'],
  'Ann as a viewer': ['viewer', ann],
  'her application': ['app', { name: 'shop' }],
  'another application': ['app', { name: 'rival' }],
  Ann: ['user', ann],
  'Ann with another token': ['user', ann],
  'Ann for another agent': ['user', { ...ann, agents: ['other'] }],
  'another user': ['user', { user: 'bob', issuer: 'shop' }],
  'the named approver': ['user', { user: 'boss', issuer: 'shop' }],
  'the named approver for another agent': ['user', { user: 'boss', issuer: 'shop', agents: ['other'] }],
  executor: ['executor', { name: 'laptop' }],
}

const operators = ['admin', 'operator']
const staffAndHerApp = [...operators, 'Ann as a viewer', 'her application']
const herAudience = [...staffAndHerApp, 'Ann', 'Ann with another token']

onBothDatabases('access', (kind) => {
  const rig = useNode(kind, {
    agents: {
      helper: {
        tools: {
          allow: ['board_create', 'schedule_create', 'memory_write'],
          ask: [{ tool: 'refund', approvers: ['requester', 'admin', 'operator', 'user:shop/boss'] }],
        },
      },
      other: {},
      foreign: { workspace: 'elsewhere' },
    },
    tools: { refund: tools.tool('refund') },
  })
  const callers: Record<string, Api> = {}
  const ids: Record<string, string> = {}
  const newApproval = async () =>
    approvalOf(rig.api, await callers.Ann.send(plan(rig.model, [['refund', { order: 'a' }]])))

  beforeAll(async () => {
    for (const [name, [role, fields]] of Object.entries(tokens))
      callers[name] = await rig.api.as(role, fields)
    const attachments = [{ name: 'a.txt', mediaType: 'text/plain', data: btoa('text') }]
    await callers.Ann.ask('a walrus', { thread: 't', attachments })
    const steps = [
      ['board_create', { title: 'walrus work' }],
      ['schedule_create', { prompt: 'walrus', every: '30d' }],
      ['memory_write', { text: 'She has a walrus.' }],
      ['refund', { order: 'a' }],
    ]
    const receipt = await callers.Ann.send(plan(rig.model, steps), { thread: 't' })
    const approval = await approvalOf(rig.api, receipt)
    const firstOf = async (path: string) => (await rig.api.ok('GET', path)).items[0].id
    Object.assign(ids, {
      conversation: receipt.conversationId,
      turn: receipt.turnId,
      approval: approval.id,
      action: approval.actionId,
      artifact: await firstOf(`/conversations/${receipt.conversationId}/artifacts`),
      work: await firstOf('/work'),
      schedule: await firstOf('/schedules'),
      memory: await firstOf('/agents/helper/memories'),
    })
  })

  type Way = (caller: Api, id: string) => Promise<boolean>
  const fill = (path: string, id: string) => path.replace('ID', id).replace('CONVERSATION', ids.conversation)
  async function fetchAs(caller: Api, path: string, headers = {}) {
    const response = await fetch(`${caller.url}/api/v1${path}`, {
      headers: { ...caller.headers, ...headers },
    })
    expect([200, 403, 404]).toContain(response.status)
    return response
  }
  const get =
    (path: string, headers = {}): Way =>
    async (caller, id) => {
      const response = await fetchAs(caller, fill(path, id), headers)
      await response.body?.cancel()
      return response.ok
    }
  const list =
    (path: string): Way =>
    async (caller, id) => {
      const { items = [] } = await (await fetchAs(caller, fill(path, id))).json()
      return items.some((item) => item.id === id)
    }
  const subscribe: Way = async (caller, conversationId) => {
    const socket = await openSocket(caller)
    const { result } = await socket.call('conversations.subscribe', { conversationId })
    socket.ws.close()
    return result !== undefined
  }
  /** Whether the caller's message becomes part of a turn that Ann's first token has queued. */
  const merge: Way = async (caller) => {
    const { conversationId } = await newApproval()
    const queued = await callers.Ann.send('queued', { conversationId })
    const user = caller === callers['her application'] ? 'ann' : undefined
    return (
      (await caller.request('POST', '/messages', { text: 'more', conversationId, user })).body.turnId ===
      queued.turnId
    )
  }
  const approve: Way = async (caller) => (await decide(caller, await newApproval(), 'approve')).status === 200
  const cancel: Way = async (caller) =>
    (await caller.request('POST', `/turns/${(await newApproval()).turnId}/cancel`)).status === 200

  const table: [resource: string, way: string, Way, who: string[]][] = [
    ['conversation', 'get', get('/conversations/ID'), herAudience],
    ['conversation', 'read its events', get('/conversations/ID/events'), herAudience],
    ['conversation', 'export', get('/conversations/ID/export'), herAudience],
    ['conversation', 'list', list('/conversations?thread=t'), herAudience],
    // A search is not audited, so it finds nothing that an operator would be audited for reading.
    ['conversation', 'search', list('/conversations?q=walrus'), herAudience.slice(operators.length)],
    ['conversation', 'stream', get('/conversations/ID/events', { accept: 'text/event-stream' }), herAudience],
    ['conversation', 'subscribe', subscribe, herAudience],
    ['turn', 'get', get('/turns/ID'), herAudience],
    ['turn', 'list', list('/conversations/CONVERSATION/turns'), herAudience],
    ['turn', 'merge into', merge, ['Ann']],
    ['turn', 'cancel', cancel, [...operators, 'her application', 'Ann', 'Ann with another token']],
    ['artifact', 'get', get('/artifacts/ID'), herAudience],
    ['artifact', 'download', get('/artifacts/ID/content'), herAudience],
    ['artifact', 'list', list('/conversations/CONVERSATION/artifacts'), herAudience],
    ['action', 'get', get('/actions/ID'), staffAndHerApp],
    ['action', 'list', list('/actions?conversationId=CONVERSATION'), staffAndHerApp],
    ['approval', 'get', get('/approvals/ID'), [...herAudience, 'the named approver']],
    [
      'approval',
      'list',
      list('/approvals?conversationId=CONVERSATION'),
      [...herAudience, 'the named approver'],
    ],
    ['approval', 'decide', approve, [...operators, 'Ann', 'Ann with another token', 'the named approver']],
    ['work', 'get', get('/work/ID'), herAudience],
    ['work', 'list', list('/work'), herAudience],
    ['work', 'search', list('/work?q=walrus'), herAudience],
    ['schedule', 'get', get('/schedules/ID'), [...operators, 'Ann as a viewer']],
    ['schedule', 'list', list('/schedules'), [...operators, 'Ann as a viewer']],
    ['memory', 'list', list('/agents/helper/memories'), operators],
    ['memory', 'search', list('/agents/helper/memories?q=walrus'), operators],
  ]

  test.for(table)('to Ann’s %s: %s', async ([resource, , reaches, who]) => {
    const reached: string[] = []
    for (const [name, caller] of Object.entries(callers))
      if (await reaches(caller, ids[resource])) reached.push(name)
    expect(reached).toEqual(who)
  })
})
