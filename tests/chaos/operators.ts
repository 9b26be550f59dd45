/** What the workspaces' admins do: decide approvals, and look for work that is left. */
import { noteSighting, WORKSPACES, type Workspace } from './observations.ts'
import type { Run } from './run.ts'

/** It approves a `refund` message's first request, and denies all else: repeats of unknown calls too. */
export async function keepApproving({ seen, admins, pause }: Run, workspace: Workspace) {
  const { insist, once } = admins[workspace]
  const firstOf = new Map<string, string>()
  function decide({ id, input: { order: mark } }) {
    if (!firstOf.has(mark)) firstOf.set(mark, id)
    const approves = seen.messages.get(mark)?.kind === 'refund' && firstOf.get(mark) === id
    const route = `POST /api/v1/approvals/${id}/decision`
    // A repeat's approval is withdrawn when the first call's result comes late.
    if (!approves) return once(route, { decision: 'deny' }, { mayGet: 409 })
    seen.acts.push({ what: 'approved', mark })
    return insist(route, { decision: 'approve' })
  }
  while (true) {
    const { items } = await insist('GET /api/v1/approvals?status=pending')
    noteSighting(seen, workspace, 'the pending approvals', items)
    await Promise.all(items.map(decide))
    await pause(200)
  }
}

const OPEN_WORK = [
  'approvals?status=pending',
  'deliveries?status=pending',
  'deliveries?status=dead',
  'actions?status=running',
  'actions?status=waiting',
  'work?status=unclosed',
]

export async function findWorkUnderWay({ admins, server, nodes, world }: Run): Promise<string[]> {
  const found: string[] = []
  for (const workspace of WORKSPACES)
    for (const list of OPEN_WORK) {
      const items = (await admins[workspace].once(`GET /api/v1/${list}`))?.items ?? [{}]
      found.push(...items.map(({ id }) => `${list} of ${workspace} has ${id}`))
    }
  const metrics = await (await fetch(`${server.anyGateway()}/metrics`, { headers: server.headers })).text()
  found.push(...(metrics.match(/^turnkeep_open_turns.* [1-9]\d*$/gm) ?? []))
  if (!metrics.includes('turnkeep_open_turns')) found.push('the metrics do not say which turns are open')
  for (const node of nodes) if (!(await node.isReady())) found.push(`${node.name} is not ready`)
  return [...found, ...[...world.chat.working].map((id) => `the chat message ${id} has a sign of work`)]
}

/** Notes whose messages each admin finds in its lists. */
export async function readLists({ seen, admins }: Run) {
  for (const workspace of WORKSPACES)
    for (const list of ['conversations', 'approvals', 'actions', 'schedules', 'deliveries']) {
      const page = await admins[workspace].once(`GET /api/v1/${list}?limit=1000`)
      if (page) noteSighting(seen, workspace, `the list of ${list}`, page)
      else seen.surprises.push(`The ${list} of ${workspace} could not be listed at the end`)
    }
}
