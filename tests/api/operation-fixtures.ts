/**
 * For each operation, who may use it and an input that works. Every operation needs an entry. The roles are
 * written out again here, so that widening one in the product's table does not go unnoticed.
 */
import { randomUUID } from 'node:crypto'
import type { OperationName, Role } from '@turnkeep/contracts'
import type { Api } from '../rig/api.ts'
import type { ModelServer } from '../rig/model-server.ts'
import { actionsOf, approvalOf, decide, ended, plan } from '../rig/plans.ts'
import type { TestChat } from '../rig/test-chat.ts'
import { until } from '../rig/until.ts'
import { createWebhook } from '../rig/webhooks.ts'

/** The workspace `home`, whose agent is `helper`. Its tool `gated` asks, and `flaky` always ends unknown. */
export interface Scene {
  /** The role that is about to call. */
  role: Role
  /** Its token. */
  own: Api
  admin: Api
  /** Named `shop`. The `user` token is its user `ada`. */
  app: Api
  model: ModelServer
  /** The platform behind the surface `chat`. */
  chat: TestChat
}

export interface Fixture {
  allowed: Role[]
  /** An input with which the role would succeed, if it were allowed. It is made anew for each call. */
  input(scene: Scene): object | Promise<object>
  /**
   * How an admin of another workspace is kept out. By default the same input is 404. With fields, it is 404 once
   * they are added, and without them the answer holds nothing of `home`. `selfOnly` takes nothing to aim with.
   * `serverOnly` is for the server's own token alone, and `noAdmin` for no admin at all.
   */
  stranger?: object | 'selfOnly' | 'serverOnly' | 'noAdmin'
}

const all: Role[] = ['admin', 'operator', 'viewer', 'app', 'user']
const allButViewer: Role[] = ['admin', 'operator', 'app', 'user']
const staff: Role[] = ['admin', 'operator', 'viewer']
const operators: Role[] = ['admin', 'operator']
const atHome = { workspace: 'home' }
const nothing = () => ({})

const asExecutor = (fields: object): Fixture => ({
  allowed: ['executor'],
  stranger: 'noAdmin',
  async input({ role, own }) {
    const instance = randomUUID()
    if (role === 'executor') await own.ok('POST', '/executors/offer', { instance, tools: [] })
    return { instance, ...fields }
  },
})

/** A turn that the role can see: ada's, but for a viewer, who sees nothing private. */
const sender = ({ role }: Scene) => (role === 'viewer' ? {} : { user: 'ada' })
const someTurn = (scene: Scene, fields = {}) => scene.app.ask('hello', { ...sender(scene), ...fields })
const turn = async (scene: Scene) => ({ id: (await someTurn(scene)).id })
const conversation = async (scene: Scene) => ({ id: (await someTurn(scene)).conversationId })

/** Only its sender may retry a turn, and the app speaks for ada. */
async function failedTurn({ role, app, own, model }: Scene) {
  const text = randomUUID()
  model.script(text, (call) => call.refuse(400))
  const asker = role === 'viewer' || role === 'executor' ? app : own
  return { id: (await asker.ask(text, role === 'app' ? { user: 'ada' } : {})).id }
}

const calling = (scene: Scene, tool: string) =>
  scene.app.send(plan(scene.model, [[tool, { order: randomUUID() }]]), sender(scene))
const approval = async (scene: Scene) => ({
  id: (await approvalOf(scene.admin, await calling(scene, 'gated'))).id,
})
const newest = async ({ admin }: Scene, path: string) => ({ id: (await admin.ok('GET', path)).items[0].id })

async function unknownAction(scene: Scene) {
  const turn = await calling(scene, 'flaky')
  await ended(scene.admin, turn)
  return { id: (await actionsOf(scene.admin, turn))[0].id }
}

async function newPerson({ app }: Scene) {
  const { principal } = await app.ok('POST', '/tokens', { name: 'guest', role: 'user', user: randomUUID() })
  return { id: principal.personId }
}

/** A service speaks for ada, and a viewer has no connection of its own to change. */
const connection = (fields = {}): Fixture => ({
  allowed: allButViewer,
  input: ({ role }) => ({ source: 'crm', ...(role !== 'user' && { user: 'ada' }), ...fields }),
})

const document = () => ({ collection: 'handbook', name: randomUUID(), text: 'Be kind.' })
const nightly = () => ({ agent: 'helper', prompt: 'Tidy up.', every: '300d' })
const schedule = async ({ admin }: Scene) => ({ id: (await admin.ok('POST', '/schedules', nightly())).id })
const fact = () => ({ agent: 'helper', text: randomUUID() })
const memory = async ({ admin }: Scene) => ({
  agent: 'helper',
  id: (await admin.ok('POST', '/agents/helper/memories', fact())).id,
})

const work = async ({ app, admin, role }: Scene) => {
  const maker = role === 'user' ? await app.as('user', { user: 'ada' }) : role === 'app' ? app : admin
  return { id: (await maker.ok('POST', '/work', { title: 'Work', tasks: [{ key: 'a', title: 'A' }] })).id }
}
const editingWork = (fields: object): Fixture => ({
  allowed: allButViewer,
  input: async (scene) => ({ ...(await work(scene)), ...fields }),
})
const signal = { note: 'Look again', when: '30d' }
const webhook = async ({ admin }: Scene) => ({ id: (await createWebhook(admin)).id })

/** The surface `team` refuses whatever is sent to `nowhere`. */
async function deadLetter({ admin }: Scene) {
  const hook = await createWebhook(admin, { deliver: { surface: 'team', address: 'nowhere' } })
  const path = `/deliveries?status=dead&turnId=${(await hook.post({})).body.turnId}`
  return { id: await until('it is dead', async () => (await admin.ok('GET', path)).items[0]?.id) }
}

async function pairing(scene: Scene) {
  await scene.chat.at(scene.admin).say('hello', { user: randomUUID(), channel: `D${randomUUID()}` })
  return newest(scene, '/pairings')
}

export const fixtures: Partial<Record<OperationName, Fixture>> = {
  'messages.send': {
    allowed: allButViewer,
    input: async (scene) => ({ conversationId: (await conversation(scene)).id, text: 'again' }),
  },
  'turns.get': { allowed: all, input: turn },
  'turns.list': { allowed: all, input: conversation },
  'turns.cancel': { allowed: allButViewer, input: turn },
  'turns.retry': { allowed: allButViewer, input: failedTurn },
  'conversations.list': { allowed: all, input: nothing, stranger: atHome },
  'conversations.export': { allowed: all, input: conversation },
  'conversations.get': { allowed: all, input: conversation },
  'conversations.update': {
    allowed: allButViewer,
    input: async (scene) => ({ ...(await conversation(scene)), title: 'A title' }),
  },
  'conversations.events': { allowed: all, input: conversation },
  'conversations.tail': { allowed: all, input: conversation },
  'state.get': { allowed: [...staff, 'app'], input: conversation },
  'state.pin': {
    allowed: [...operators, 'app'],
    input: async (scene) => ({ ...(await conversation(scene)), key: 'plan', value: 'gold' }),
  },
  'calls.list': { allowed: [...staff, 'app'], input: turn },
  'conversations.outline': { allowed: staff, input: conversation },
  'conversations.tree': { allowed: staff, input: conversation },
  'turns.timeline': { allowed: staff, input: turn },
  'calls.prompt': {
    allowed: staff,
    async input(scene) {
      const { id } = await turn(scene)
      return { id, callId: (await newest(scene, `/turns/${id}/calls`)).id }
    },
  },
  'usage.list': { allowed: staff, input: nothing, stranger: atHome },
  'artifacts.list': { allowed: all, input: conversation },
  'artifacts.get': {
    allowed: all,
    async input(scene) {
      const { conversationId } = await someTurn(scene, { attachments: [{ name: 'a.txt', data: 'YQ==' }] })
      return newest(scene, `/conversations/${conversationId}/artifacts`)
    },
  },
  'approvals.list': { allowed: all, input: nothing, stranger: atHome },
  'approvals.get': { allowed: all, input: approval },
  'approvals.decide': {
    allowed: operators,
    input: async (scene) => ({ ...(await approval(scene)), decision: 'deny' }),
  },
  'grants.list': { allowed: staff, input: nothing, stranger: atHome },
  'grants.revoke': {
    allowed: operators,
    async input(scene) {
      await decide(scene.admin, await approval(scene), 'approve', { always: true })
      return newest(scene, '/grants')
    },
  },
  'actions.list': { allowed: [...staff, 'app'], input: nothing, stranger: atHome },
  'actions.get': { allowed: [...staff, 'app'], input: unknownAction },
  'actions.resolve': {
    allowed: operators,
    input: async (scene) => ({ ...(await unknownAction(scene)), outcome: 'failed' }),
  },
  'policy.explain': { allowed: staff, input: () => ({ agent: 'helper', tool: 'gated' }) },
  'work.create': { allowed: allButViewer, input: () => ({ title: 'Work' }), stranger: atHome },
  'work.list': { allowed: all, input: nothing, stranger: atHome },
  'work.get': { allowed: all, input: work },
  'work.history': { allowed: all, input: work },
  'work.update': editingWork({ version: 1, title: 'Other work' }),
  'work.move': editingWork({ version: 1, status: 'blocked' }),
  'work.close': editingWork({ version: 1, cancel: true }),
  'work.decide': editingWork({ decision: 'Go', reason: 'It is time' }),
  'work.attach': editingWork({ name: 'Notes', text: 'None' }),
  'work.pin': editingWork({ key: 'due', value: 'Friday' }),
  'tasks.add': editingWork({ tasks: [{ key: 'b', title: 'B' }] }),
  'tasks.update': editingWork({ key: 'a', version: 2, status: 'done' }),
  'signals.create': {
    allowed: allButViewer,
    input: async (scene) => ({
      id: (await someTurn(scene, { thread: randomUUID() })).conversationId,
      ...signal,
    }),
  },
  'signals.list': { allowed: all, input: conversation },
  'signals.cancel': {
    allowed: allButViewer,
    async input(scene) {
      const { conversationId: id } = await someTurn(scene, { thread: randomUUID() })
      const setter = scene.role === 'user' ? await scene.app.as('user', { user: 'ada' }) : scene.app
      return { id, signalId: (await setter.ok('POST', `/conversations/${id}/signals`, signal)).id }
    },
  },
  'background.list': { allowed: all, input: conversation },
  'background.stop': { allowed: allButViewer, input: conversation },
  'workflows.list': { allowed: all, input: nothing, stranger: atHome },
  'workflows.start': { allowed: allButViewer, input: () => ({ name: 'greet' }) },
  'memories.create': { allowed: operators, input: fact },
  'memories.list': { allowed: operators, input: () => ({ agent: 'helper' }) },
  'memories.correct': {
    allowed: operators,
    input: async (scene) => ({ ...fact(), ...(await memory(scene)) }),
  },
  'memories.forget': { allowed: operators, input: memory },
  'knowledge.add': { allowed: operators, input: document, stranger: atHome },
  'knowledge.list': { allowed: staff, input: nothing, stranger: atHome },
  'knowledge.remove': {
    allowed: operators,
    input: async ({ admin }) => ({ id: (await admin.ok('POST', '/knowledge/documents', document())).id }),
  },
  'knowledge.search': { allowed: staff, input: () => ({ q: 'kind' }), stranger: atHome },
  'schedules.create': { allowed: operators, input: nightly },
  'schedules.update': {
    allowed: operators,
    input: async (scene) => ({ ...(await schedule(scene)), every: '2d' }),
  },
  'schedules.preview': { allowed: staff, input: () => ({ cron: '@daily' }), stranger: 'selfOnly' },
  'schedules.list': { allowed: staff, input: nothing, stranger: atHome },
  'schedules.get': { allowed: staff, input: schedule },
  'schedules.history': { allowed: staff, input: schedule },
  'schedules.run': { allowed: operators, input: schedule },
  'schedules.pause': { allowed: operators, input: schedule },
  'schedules.resume': { allowed: operators, input: schedule },
  'schedules.remove': { allowed: operators, input: schedule },
  'webhooks.create': {
    allowed: ['admin'],
    input: () => ({
      name: `hook-${randomUUID()}`,
      agent: 'helper',
      verify: 'github',
      filter: { event: 'push' },
    }),
  },
  'webhooks.list': { allowed: staff, input: nothing, stranger: atHome },
  'webhooks.rotate': { allowed: ['admin'], input: webhook },
  'webhooks.remove': { allowed: ['admin'], input: webhook },
  'webhooks.get': { allowed: staff, input: webhook },
  'webhooks.arrivals': { allowed: staff, input: webhook },
  'surfaces.list': { allowed: staff, input: nothing, stranger: atHome },
  'pairings.list': { allowed: operators, input: nothing, stranger: atHome },
  'pairings.confirm': { allowed: operators, input: pairing },
  'pairings.refuse': { allowed: operators, input: pairing },
  'deliveries.list': { allowed: staff, input: nothing, stranger: atHome },
  'deliveries.get': { allowed: staff, input: deadLetter },
  'deliveries.retry': { allowed: operators, input: deadLetter },
  'hold.get': { allowed: staff, input: nothing, stranger: atHome },
  'hold.release': { allowed: [], input: nothing, stranger: 'serverOnly' },
  'connections.list': { allowed: all, input: nothing, stranger: atHome },
  'connections.store': connection({ secret: 'a-pasted-token' }),
  'connections.link': connection(),
  'connections.decline': connection(),
  'connections.remove': connection(),
  'connectionHolders.list': { allowed: ['admin'], input: nothing, stranger: atHome },
  'connectionHolders.remove': {
    allowed: ['admin'],
    async input(scene) {
      await scene.app.ok('PUT', '/connections/crm', { user: 'ada', secret: 'a-pasted-token' })
      return newest(scene, '/connection-holders')
    },
  },
  'alerts.list': { allowed: staff, input: nothing, stranger: atHome },
  'alerts.close': {
    allowed: operators,
    input: (scene) => unknownAction(scene).then(() => newest(scene, '/alerts')),
  },
  'me.get': { allowed: all, input: nothing, stranger: 'selfOnly' },
  'agents.list': { allowed: all, input: nothing, stranger: atHome },
  'agents.get': { allowed: staff, input: () => ({ agent: 'helper' }) },
  'agents.pause': { allowed: operators, input: () => ({ agent: 'idler' }) },
  'agents.resume': { allowed: operators, input: () => ({ agent: 'idler' }) },
  'stats.get': { allowed: staff, input: nothing, stranger: atHome },
  'budgets.list': { allowed: staff, input: nothing, stranger: atHome },
  'nodes.list': { allowed: staff, input: nothing, stranger: atHome },
  'capabilities.get': { allowed: all, input: nothing, stranger: atHome },
  'mcpServers.list': { allowed: staff, input: nothing, stranger: atHome },
  'tokens.create': {
    allowed: ['admin', 'app'],
    input: () => ({ name: 'phone', role: 'user', user: 'bob' }),
    stranger: atHome,
  },
  'tokens.issuers': {
    allowed: ['admin'],
    input: async () => ({ name: 'laptop', user: 'bob' }),
    stranger: atHome,
  },
  'tokens.list': { allowed: ['admin', 'app'], input: nothing, stranger: atHome },
  'tokens.revoke': {
    allowed: ['admin', 'app'],
    input: async ({ app }) => ({ id: (await app.as('user', { user: 'bob' })).id }),
  },
  'tickets.create': { allowed: all, input: nothing, stranger: 'selfOnly' },
  'signInLinks.create': { allowed: all, input: nothing, stranger: 'selfOnly' },
  'people.list': { allowed: staff, input: nothing, stranger: atHome },
  'people.update': {
    allowed: ['admin'],
    input: async ({ admin }) => ({
      id: (await admin.ok('GET', '/people')).items.at(-1).id,
      timezone: 'Asia/Tokyo',
    }),
  },
  'people.link': {
    allowed: ['admin'],
    input: async ({ admin }) => ({
      id: (await admin.ok('GET', '/people')).items.at(-1).id,
      issuer: 'crm',
      user: randomUUID(),
    }),
  },
  'executors.list': { allowed: staff, input: nothing, stranger: atHome },
  'executors.offer': asExecutor({ tools: [] }),
  'executors.take': asExecutor({ wait: 0 }),
  'executors.begin': asExecutor({ id: randomUUID() }),
  'executors.finish': asExecutor({ id: randomUUID(), outcome: { kind: 'broke', reason: 'It broke.' } }),
  'executors.leave': asExecutor({}),
  'people.disable': { allowed: ['admin'], input: newPerson },
  'people.enable': { allowed: ['admin'], input: newPerson },
  'people.erase': { allowed: ['admin'], input: newPerson },
  'audit.list': { allowed: staff, input: nothing, stranger: atHome },
}

/** The methods that only the WebSocket has and that name something. */
export const socketFixtures: Record<string, Fixture> = {
  'conversations.subscribe': {
    allowed: all,
    input: async (scene) => ({ conversationId: (await conversation(scene)).id }),
  },
}
