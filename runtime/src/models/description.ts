/** What a turn knows of one of its agent's models: the files that it takes, and how much it holds. */
import { type FileKind, modelFacts } from '@turnkeep/contracts'
import { type ContextShares, contextSharesOf } from '../context/tokens.ts'
import type { TurnInfo } from '../host.ts'
import type { Models } from './models.ts'

export interface ModelDescription {
  reference: string
  accepts: readonly FileKind[]
  /** In tokens. */
  window: number
  shares: ContextShares
}

/**
 * A window that the config states is a ceiling, and the agent's own holds for its fallbacks too. Below that, what the
 * provider has shown counts for more than the catalogue.
 */
export function describeModel(
  models: Models['Service'],
  { agent, windows }: Pick<TurnInfo, 'agent' | 'windows'>,
  reference: string = agent.model,
): ModelDescription {
  const [{ config, name }, own] = [models.find(reference), models.find(agent.model)]
  const { accepts, contextWindow: listed } = modelFacts(config, name)
  const isOwn = reference === agent.model
  const isStatedByAgent =
    agent.contextWindow !== (isOwn ? listed : modelFacts(own.config, own.name).contextWindow)
  const configured = isOwn ? agent.contextWindow : listed
  const ceilings = [
    ...(isStatedByAgent ? [agent.contextWindow] : []),
    ...(config.models[name]?.contextWindow ? [configured] : []),
  ]
  const window = Math.min(windows[reference] ?? configured, ...ceilings)
  const shares = contextSharesOf({ contextWindow: window, maxOutputTokens: agent.maxOutputTokens })
  return { reference, accepts, window, shares }
}

/** A fallback gets the same tools as the agent's own model, so they must suit the smallest of the windows. */
export function smallestWindow(models: Models['Service'], turn: Pick<TurnInfo, 'agent' | 'windows'>): number {
  const { model, fallbacks } = turn.agent
  return Math.min(...[model, ...fallbacks].map((reference) => describeModel(models, turn, reference).window))
}
