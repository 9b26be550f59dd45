/** `capabilities.get`: what works right now, as far as the caller may see it. */
import {
  type AgentHealth,
  type Health,
  type PartHealth,
  type RuntimeReport,
  type SurfaceHealth,
  staff,
} from '@turnkeep/contracts'
import { listNodes, listPauses } from '@turnkeep/db'
import { Effect, Schedule } from 'effect'
import { agentsOf, workspaceOf } from '../../access/caller.ts'
import { GatewayTools } from '../../core/actions/gateway-tool.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import { ActiveConfig, NodeInfo, NodeStatus } from '../../core/node/node.ts'
import { executorHandlers } from '../executors/handlers.ts'
import { surfaceHandlers } from '../surfaces/health.ts'
import { componentHealth, OK } from './components.ts'

/** Longer than the time-out of a provider's probe. */
const MAX_REPORT_WAIT_MS = 5000
const POLL_MS = 100

/**
 * A gateway may be unable to reach the providers that runtimes reach. So this asks the runtimes to probe their
 * models, unless they just have, and waits for their reports.
 */
const collectRuntimeReports: Api<RuntimeReport[]> = Effect.gen(function* () {
  const hints = yield* Hints
  const giveUpAt = performance.now() + MAX_REPORT_WAIT_MS
  const poll = Effect.gen(function* () {
    const nodes = yield* query((db) => listNodes(db, { workspaceId: null }))
    const running = nodes.filter(({ role, isSilent }) => role !== 'gateway' && !isSilent)
    const isDone = running.every(({ report }) => report?.runtime?.models) || performance.now() > giveUpAt
    if (!isDone) hints.publish({ kind: 'examine', key: 'models' })
    return { running, isDone }
  })
  const { running } = yield* Effect.repeat(poll, {
    schedule: Schedule.spaced(POLL_MS),
    until: ({ isDone }) => isDone,
  })
  return running.flatMap(({ report }) => report?.runtime ?? [])
})

function healthOfTurns(isHeld: boolean, runtimes: readonly RuntimeReport[]): Health {
  const down = (detail: string, fix: string): Health => ({ status: 'down', detail, fix })
  if (isHeld) return down('The database was restored, and is held.', 'Run "turnkeep hold release".')
  if (runtimes.length === 0)
    return down('No runtime is running, so messages wait.', 'Start a node with --role runtime.')
  if (runtimes.every(({ isOutdated }) => isOutdated))
    return down('Every runtime is older than the database’s schema.', 'Upgrade the runtimes.')
  return OK
}

function healthOfSurface({ name, status, detail, dead }: SurfaceHealth): PartHealth {
  if (status === 'down' || status === 'degraded')
    return { name, status, detail, fix: `Check surfaces.${name}, and the app’s settings on its platform.` }
  if (dead > 0) {
    const fix = 'See why with "turnkeep deliveries list --status dead", then retry.'
    return { name, status: 'degraded', detail: `Deliveries that were given up: ${dead}.`, fix }
  }
  if (status === 'ok') return { name, ...OK }
  const why = status === 'starting' ? 'It is connecting.' : 'It only sends, so only a delivery can tell.'
  return { name, status: 'unknown', detail: why, fix: null }
}

const PAUSED: Health = { status: 'down', detail: 'It is paused, so its messages wait.', fix: 'Resume it.' }

export const capabilityHandlers: Handlers<'capabilities.get'> = {
  'capabilities.get': Effect.fnUntraced(function* (caller, { workspace }) {
    const runtimes = yield* collectRuntimeReports
    const [{ config }, { version }, { restrictions }] = [
      yield* ActiveConfig,
      yield* NodeInfo,
      yield* NodeStatus,
    ]
    const turns = healthOfTurns(restrictions.isHeld, runtimes)
    const executors = yield* executorHandlers['executors.list'](caller, { workspace })
    const parts = componentHealth(
      config,
      agentsOf(caller, config, workspace),
      runtimes,
      executors.items,
      (yield* GatewayTools).all,
    )
    const pauses = yield* query((db) => listPauses(db, workspaceOf(caller, workspace)))
    const agents = parts.agents.map((agent): AgentHealth => {
      const isPaused = pauses.some(
        (pause) => pause.agent === agent.name && pause.workspaceId === agent.workspace,
      )
      const stopped = turns.status === 'down' ? turns : isPaused ? PAUSED : undefined
      return stopped ? { ...agent, ...stopped, model: null, tools: [] } : agent
    })

    if (staff.includes(caller.principal.role)) {
      const { items } = yield* surfaceHandlers['surfaces.list'](caller, { workspace })
      return { version, turns, ...parts, agents, surfaces: items.map(healthOfSurface) }
    }
    const withoutDetails = { detail: null, fix: null }
    return {
      version,
      turns: { ...turns, ...withoutDetails },
      agents: agents.map(({ skillProblems: _, ...agent }) => ({
        ...agent,
        ...withoutDetails,
        model: null,
        tools: [],
      })),
      models: [],
      mcpServers: [],
      surfaces: [],
      sandbox: null,
    }
  }),
}
