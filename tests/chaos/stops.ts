/** Sets work going, stops it in one of six ways, and lets the model and the tool answer once that is acknowledged. */
import { helperOf, pausableOf } from './config.ts'
import type { Caller } from './gateways.ts'
import { type Stop, WORKSPACES, type Workspace } from './observations.ts'
import type { Run } from './run.ts'
import type { Shape, Work } from './stoppable-work.ts'

const ANY_SHAPE: Shape[] = ['waiting', 'working', 'ended']
const shapesFor: Record<Stop['how'], Shape[]> = {
  '/stop': ANY_SHAPE,
  '/new': ANY_SHAPE,
  // A turn that has ended cannot be cancelled, and a task's run always waits for its children.
  'turns.cancel': ['waiting', 'working'],
  'work.close': ['waiting'],
  'tokens.revoke': ANY_SHAPE,
  'agents.pause': ANY_SHAPE,
}

/** Stops take these in turn. The second workspace, whose cancels come late, is first. */
const PLANS = WORKSPACES.toReversed().flatMap((workspace) =>
  Object.entries(shapesFor).flatMap(([how, shapes]) =>
    shapes.map((shape) => ({ workspace, how: how as Stop['how'], shape })),
  ),
)

/** With this many stops, each way and shape comes once in a workspace. */
export const STOPS_IN_A_ROUND = PLANS.length / WORKSPACES.length

/** How long a paused agent's work has for a start that it must not make. */
const PAUSE_MS = 1500

interface Scene {
  run: Run
  admin: Caller
  workspace: Workspace
  stop: Stop
  shape: Shape
  work: Work
}

/** Resolves once nothing more can happen until the held answers are released. */
async function startTurn({ run, admin, stop, shape, work }: Scene, sender: Caller, agent: string) {
  const message = { agent, thread: stop.name, id: 'work', text: work.taskFor(shape) }
  const receipt = await sender.insist('POST /api/v1/messages', message)
  await run.until(work.isAllHeld)
  if (shape === 'ended') await run.until(() => hasCompleted(admin, receipt), 200)
  return receipt
}

const hasCompleted = async (admin: Caller, { turnId }: { turnId: string }) =>
  (await admin.insist(`GET /api/v1/turns/${turnId}`)).status === 'completed'

function acknowledge({ stop, work }: Scene) {
  stop.events.push({ what: 'acknowledged' })
  work.release()
}

async function byCommand(scene: Scene) {
  const { admin, workspace, stop } = scene
  const { conversationId } = await startTurn(scene, admin, helperOf(workspace))
  await admin.insist('POST /api/v1/messages', { conversationId, id: 'stop', text: stop.how })
  acknowledge(scene)
}

async function byCancelling(scene: Scene) {
  const { admin, workspace } = scene
  const { turnId } = await startTurn(scene, admin, helperOf(workspace))
  await admin.insist(`POST /api/v1/turns/${turnId}/cancel`, {})
  acknowledge(scene)
}

async function byClosingTheItem(scene: Scene) {
  const { run, admin, workspace, stop, shape, work } = scene
  const task = { key: 'work', title: 'A task', description: work.taskFor(shape), agent: helperOf(workspace) }
  const { id } = await admin.insist('POST /api/v1/work', { key: stop.name, title: 'An item', tasks: [task] })
  await run.until(work.isAllHeld)
  // Closing cannot be repeated. If its answer was lost, the item's status is the acknowledgement.
  await run.until(async () => {
    const { status, version } = await admin.insist(`GET /api/v1/work/${id}`)
    const closing = { version, cancel: true }
    return status === 'cancelled' || admin.once(`POST /api/v1/work/${id}/close`, closing, { mayGet: 409 })
  })
  acknowledge(scene)
}

async function byRevoking(scene: Scene) {
  const { run, admin, workspace, stop } = scene
  const agent = helperOf(workspace)
  const wanted = { name: 'chaos', role: 'user', user: stop.name, agents: [agent] }
  const { id, token } = await admin.insist('POST /api/v1/tokens', wanted)
  await startTurn(scene, run.callerWith(token), agent)
  await admin.insist(`DELETE /api/v1/tokens/${id}`)
  acknowledge(scene)
}

async function byPausing(scene: Scene) {
  const { run, admin, workspace, stop, work } = scene
  const agent = pausableOf(workspace)
  // A request that was given up could still take effect when its gateway thaws, and undo a later one.
  const switchTo = (state: string) =>
    admin.insist(`POST /api/v1/agents/${agent}/${state}`, {}, { waits: true })
  const first = await startTurn(scene, admin, agent)
  await switchTo('pause')
  acknowledge(scene)
  const message = { agent, thread: `${stop.name} later`, id: 'work', text: work.taskFor('thinker') }
  const second = await admin.insist('POST /api/v1/messages', message)
  await run.pause(PAUSE_MS)
  stop.events.push({ what: 'lifted' })
  await switchTo('resume')
  for (const receipt of [first, second]) await run.until(() => hasCompleted(admin, receipt), 200)
}

const ways: Record<Stop['how'], (scene: Scene) => Promise<void>> = {
  '/stop': byCommand,
  '/new': byCommand,
  'turns.cancel': byCancelling,
  'work.close': byClosingTheItem,
  'tokens.revoke': byRevoking,
  'agents.pause': byPausing,
}

/** Gives the function that plays the next stop. Stops overlap, but an agent has one pause at a time. */
export function createStops(run: Run) {
  const { seen, admins, world } = run
  const lastPause = new Map<Workspace, Promise<void>>()
  return function playNext() {
    const { workspace, how, shape } = PLANS[seen.stops.length % PLANS.length]
    const stop: Stop = { name: `s${seen.stops.length + 1}`, how, events: [] }
    seen.stops.push(stop)
    const work = world.stoppableWork.open(stop, shape)
    const play = () => ways[how]({ run, admin: admins[workspace], workspace, stop, shape, work })
    if (how !== 'agents.pause') return play()
    lastPause.set(workspace, Promise.resolve(lastPause.get(workspace)).then(play))
    return lastPause.get(workspace)
  }
}
