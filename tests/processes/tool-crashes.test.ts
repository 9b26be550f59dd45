/** One kill -9 meets a turn at every point between a call's request and its result, for every class of effect. */
import { once } from 'node:events'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { describe, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres } from '../rig/databases.ts'
import { actionsOf, approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { spawnNode } from '../rig/processes.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const EFFECTS = ['read', 'idempotent', 'unsafe']

/** The action's status at the kill, and then for each effect its outcome and the requests that the service got. */
const POINTS = {
  waiting: ['waiting', 'succeeded 1', 'succeeded 1', 'succeeded 1'],
  approved: ['approved', 'succeeded 1', 'succeeded 1', 'succeeded 1'],
  committed: ['requested', 'succeeded 1', 'succeeded 1', 'succeeded 1'],
  unsent: ['running', 'succeeded 1', 'succeeded 1', 'unknown 0'],
  received: ['running', 'succeeded 2', 'succeeded 2', 'unknown 1'],
  answered: ['running', 'succeeded 2', 'succeeded 2', 'unknown 1'],
  recorded: ['succeeded', 'succeeded 1', 'succeeded 1', 'succeeded 1'],
}
/** The turns at all other points fill the slots, so one that is approved has yet to be claimed. */
const SLOTS = (Object.keys(POINTS).length - 2) * EFFECTS.length

/** Never answers a TLS handshake, so a request to it has started and is not sent. */
async function startMute({ onTestFinished }) {
  const sockets: Socket[] = []
  const server = createServer((socket) => sockets.push(socket.on('error', () => {}))).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy()
    server.close()
  })
  return { sockets, url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/` }
}

describe.concurrent.for(hasPostgres ? ['postgres', 'embedded'] : ['embedded'])('kill -9 on %s', (kind) => {
  test('repeats no unsafe effect and loses no call, wherever it falls', {
    timeout: 240_000,
  }, async (context) => {
    const { expect, onTestFinished: onFinished } = context
    const { database, model, proxy } = await startCluster(context, kind)
    const [service, mute] = [await startToolServer(), await startMute(context)]
    onFinished(service.close)
    const configWith = (unsent: object) =>
      configFor(model, {
        runtime: { slots: SLOTS },
        agents: { helper: { tools: { allow: ['*'], ask: ['waiting_*', 'approved_*'] } } },
        tools: Object.fromEntries(
          Object.keys(POINTS).flatMap((point) =>
            EFFECTS.map((effect) => [
              `${point}_${effect}`,
              service.tool(effect, { effect, ...(point === 'unsent' && unsent) }),
            ]),
          ),
        ),
      })
    const network = kind === 'postgres' ? await proxy() : undefined
    const doomed = await spawnNode(network ?? database, configWith({ url: mute.url }), { onFinished })

    // An order has the name of its tool, and so tells its point and effect.
    const turns = new Map()
    const at = (point: string, reach) => Promise.all(EFFECTS.map((effect) => reach(`${point}_${effect}`)))
    async function send(order: string, message = plan(model, [[order, { order }]])) {
      turns.set(order, await doomed.api.send(message))
      return turns.get(order)
    }
    const park = async (order: string) => approvalOf(doomed.api, await send(order))
    async function hold(order: string) {
      const held = service.hold(order)
      await send(order)
      return held.next()
    }

    const [waiting, approved] = [await at('waiting', park), await at('approved', park)]
    await at('committed', async (order) => {
      const held = service.hold(`before ${order}`)
      const first = ['committed_idempotent', { order: `before ${order}` }]
      await send(order, plan(model, [first, [order, { order }]]))
      await held.next()
    })
    await at('unsent', send)
    await until('all are connecting', () => mute.sockets.length === EFFECTS.length)
    await at('received', hold)
    const unanswered = await at('answered', hold)
    await at('recorded', async (order) => {
      const held = model.hold(order)
      await send(order, order)
      ;(await held.next()).callTools([order, { order }])
      await held.next()
      model.script(order, (call) => call.reply(call.results[0]))
    })
    for (const approval of approved) await decide(doomed.api, approval, 'approve')
    for (const [point, [status]] of Object.entries(POINTS)) {
      const statuses = await at(point, async (order) =>
        (await statusesOf(doomed.api, turns.get(order))).at(-1),
      )
      expect(statuses, point).toEqual(EFFECTS.map(() => status))
    }

    // Behind the proxy it dies while it writes a result, and otherwise before it has read one.
    const stalled = network ? network.stallAt(/"tool\.result"/) : doomed.child.kill('SIGSTOP')
    await Promise.all(unanswered.map(({ response }) => once(response.end('done'), 'finish')))
    await stalled
    await doomed.end('SIGKILL')
    network?.loseStalled()

    for (const order of [...turns.keys()].flatMap((order) => [order, `before ${order}`]))
      service.script(order, ({ answer }) => answer())
    const { api } = await spawnNode(database, configWith({}), { onFinished })
    for (const approval of waiting) await decide(api, approval, 'approve')
    const doubted: string[] = []
    for (const [point, [, ...outcomes]] of Object.entries(POINTS)) {
      const seen = await at(point, async (order) => {
        const { reply } = await ended(api, turns.get(order))
        const { id, status } = (await actionsOf(api, turns.get(order))).at(-1)
        const keys = service.requestsFor(order).map(({ headers }) => headers['idempotency-key'])
        expect(keys, order).toEqual(keys.map(() => id))
        expect(reply, order).toMatch(status === 'unknown' ? /unknown.*Its process stopped/ : /done$/)
        if (status === 'unknown') doubted.push(id)
        return `${status} ${keys.length}`
      })
      expect(seen, point).toEqual(outcomes)
    }
    const { items: alerts } = await api.ok('GET', '/alerts')
    expect(alerts.map(({ target }) => target).sort()).toEqual(doubted.sort())
  })
})
