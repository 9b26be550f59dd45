/** What the clients and the faults of one run share. */
import { setTimeout as sleep } from 'node:timers/promises'
import { SERVER_TOKEN } from '../rig/api.ts'
import { type Caller, createCaller } from './gateways.ts'
import type { ChaosNode } from './nodes.ts'
import { type Observations, WORKSPACES, type Workspace } from './observations.ts'
import type { World } from './world.ts'

/** Every wait of the run fails when `signal` aborts. */
export async function openRun(nodes: ChaosNode[], world: World, seen: Observations, signal: AbortSignal) {
  const gateways = nodes.filter(({ role }) => role === 'gateway')
  let calls = 0
  const anyGateway = () => gateways[calls++ % gateways.length].url
  const callerWith = (token: string) => createCaller(anyGateway, token, seen, signal)
  const pause = (ms: number) => sleep(ms, undefined, { signal })
  const server = callerWith(SERVER_TOKEN)

  // The tokens have one name, so that nothing but the workspace tells them apart.
  const admins = {} as Record<Workspace, Caller>
  for (const workspace of WORKSPACES) {
    const { token } = await server.insist('POST /api/v1/tokens', { name: 'chaos', role: 'admin', workspace })
    admins[workspace] = callerWith(token)
  }

  return {
    nodes,
    world,
    seen,
    signal,
    server,
    admins,
    callerWith,
    pause,
    async until(look: () => unknown, everyMs = 25) {
      while (!(await look())) await pause(everyMs)
    },
    /** What has to be read again at the end, since a second reply could come at any time. */
    rereads: [] as (() => Promise<void>)[],
  }
}

export type Run = Awaited<ReturnType<typeof openRun>>
