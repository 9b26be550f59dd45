import { z } from 'zod'
import type { Route } from '../envelope.ts'
import { type Mistake, quote, suggest } from '../mistakes.ts'
import { byType, Count, Duration, Name, shorthand, Text } from './values.ts'

/** Routes and policy use these for what is built in. */
const BUILT_IN = ['api', 'web', 'schedule', 'heartbeat', 'webhook', 'child', 'board', 'workflow']

export const DeliverySettings = z.strictObject({
  timeout: Duration.prefault('30s').describe('For one call to the platform.'),
  backoff: Duration.prefault('1s').describe('The first pause after a failure. Each doubles the last.'),
  tries: Count.default(12).describe('Failures in a row that make a dead letter.'),
  expires: Duration.prefault('24h').describe('After this, what is not sent is a dead letter.'),
})
export type DeliverySettings = z.infer<typeof DeliverySettings>

/** What the config can say about a surface of any type. */
const surfaceSettings = {
  agent: Name.optional().describe('It belongs to this agent’s workspace. By default the first agent.'),
  delivery: DeliverySettings.prefault({}),
}

export const SurfaceConfig = byType('surface', [
  z.strictObject({
    type: z.literal('module'),
    path: z.string().describe('A TypeScript or JavaScript file, from the config’s folder.'),
    export: z.string().default('default'),
    options: z.record(z.string(), z.unknown()).default({}).describe('Handed to the module.'),
    ...surfaceSettings,
  }),
])
export type SurfaceConfig = z.infer<typeof SurfaceConfig>

export const Surfaces = z
  .record(
    Name.refine((name) => !BUILT_IN.includes(name), 'A built-in surface has this name. Choose another'),
    SurfaceConfig,
  )
  .default({})

/** Where the replies of automation go. A bare name is short for a surface with no address. */
export const DeliveryTarget = shorthand(
  (surface) => ({ surface }),
  z.strictObject({ surface: z.string(), address: Text.pipe(z.string().min(1).max(1000)).optional() }),
)
export type DeliveryTarget = z.infer<typeof DeliveryTarget>

export interface SurfaceSections {
  agents: Record<string, { workspace: string }>
  surfaces: Record<string, SurfaceConfig>
}

/** What is wrong with a target for the agents of this workspace, if anything. */
export function checkTarget(
  { agents, surfaces }: SurfaceSections,
  { surface }: DeliveryTarget,
  workspace: string,
): string | undefined {
  const [first = ''] = Object.keys(agents)
  const names = Object.keys(surfaces).filter(
    (name) => agents[surfaces[name]?.agent ?? first]?.workspace === workspace,
  )
  if (names.includes(surface)) return undefined
  return `The workspace has no surface named ${quote(surface)}. ${suggest(surface, names)}`
}

/** Should the surface leave the config, replies on this route become dead letters instead of vanishing. */
export function routeTo(target: DeliveryTarget): Route {
  return { ...target, outbox: true }
}

export function checkSurfaces({ agents, surfaces }: SurfaceSections): Mistake[] {
  return Object.entries(surfaces).flatMap(([name, { agent }]) => {
    if (agent === undefined || Object.hasOwn(agents, agent)) return []
    const message = `No agent is named ${quote(agent)}. ${suggest(agent, Object.keys(agents))}`
    return [{ path: ['surfaces', name, 'agent'], message }]
  })
}
