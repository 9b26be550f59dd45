import { z } from 'zod'
import type { Route } from '../envelope.ts'
import { type Mistake, quote, suggest } from '../mistakes.ts'
import { DiscordConfig } from './discord.ts'
import { SlackConfig } from './slack.ts'
import { surfaceSettings } from './surface-settings.ts'
import { byType, Name, shorthand, Text } from './values.ts'

/** Routes and policy rules use these names for built-in surfaces, so the config may not reuse them. */
const BUILT_IN = ['api', 'web', 'schedule', 'heartbeat', 'webhook', 'child', 'board', 'workflow']

export const ModuleSurfaceConfig = z.strictObject({
  type: z.literal('module'),
  path: z.string().describe('A TypeScript or JavaScript file, from the config’s folder.'),
  export: z.string().default('default'),
  options: z.record(z.string(), z.unknown()).default({}).describe('Handed to the module.'),
  ...surfaceSettings,
  replyIn: z.enum(['thread', 'channel']).default('channel'),
})
export type ModuleSurfaceConfig = z.infer<typeof ModuleSurfaceConfig>

/** A surface that the application gives to `startTurnkeep`. */
export const CodeSurfaceConfig = ModuleSurfaceConfig.omit({ path: true, export: true }).extend({
  type: z.literal('code'),
})

export const SurfaceConfig = byType('surface', [
  SlackConfig,
  DiscordConfig,
  ModuleSurfaceConfig,
  CodeSurfaceConfig,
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

/** The agent that answers where no route says otherwise, and the workspace that the surface belongs to. */
export function agentAndWorkspaceOf(
  { agents }: SurfaceSections,
  surface: SurfaceConfig,
): { agent: string; workspace: string } {
  const agent = surface.agent ?? Object.keys(agents)[0] ?? ''
  return { agent, workspace: agents[agent]?.workspace ?? '' }
}

export function surfacesIn(sections: SurfaceSections, workspace: string): [string, SurfaceConfig][] {
  return Object.entries(sections.surfaces).filter(
    ([, surface]) => agentAndWorkspaceOf(sections, surface).workspace === workspace,
  )
}

/** The issuer of a surface's people. No token can have it, as a token's name holds no colon. */
export function issuerOf(name: string, { type }: SurfaceConfig): string {
  return `${type}:${name}`
}

/** Whether an issuer belongs to a surface, even to one that is no longer in the config. */
export function isSurfaceIssuer(issuer: string): boolean {
  return /^(slack|discord|module|code):/.test(issuer)
}

/** What is wrong with a target for the agents of this workspace, if anything. */
export function checkTarget(
  sections: SurfaceSections,
  { surface, address }: DeliveryTarget,
  workspace: string,
): string | undefined {
  const known = new Map(surfacesIn(sections, workspace))
  const type = known.get(surface)?.type
  if (!type)
    return `The workspace has no surface named ${quote(surface)}. ${suggest(surface, [...known.keys()])}`
  return type !== 'module' && type !== 'code' && address === undefined
    ? `${quote(surface)} needs an address: a channel’s id, or @ and a user’s id.`
    : undefined
}

/**
 * Sets `outbox`, so that if the surface is removed from the config, replies become dead letters instead of vanishing.
 */
export function routeTo(target: DeliveryTarget): Route {
  return { ...target, outbox: true }
}

export function checkSurfaces(sections: SurfaceSections): Mistake[] {
  const { agents, surfaces } = sections
  return Object.entries(surfaces).flatMap(([name, surface]) => {
    const { agent: first, workspace } = agentAndWorkspaceOf(sections, surface)
    function check(agent: string, ...path: (string | number)[]): Mistake[] {
      const isKnown = Object.hasOwn(agents, agent)
      if (isKnown && (agents[agent]?.workspace === workspace || workspace === '')) return []
      const message = isKnown
        ? `${quote(agent)} is not in this surface’s workspace, ${quote(workspace)}. Give it a surface of its own.`
        : `No agent is named ${quote(agent)}. ${suggest(agent, Object.keys(agents))}`
      return [{ path: ['surfaces', name, ...path, 'agent'], message }]
    }
    const routed = surface.routes.flatMap(({ agent }, index) => check(agent, 'routes', index))
    return [...(surface.agent === undefined ? [] : check(first)), ...routed]
  })
}
