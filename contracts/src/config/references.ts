/** Checks the references between sections of a config, such as from an agent to its provider. */
import { type Mistake, quote, suggest } from '../mistakes.ts'
import { type AgentSettings, splitModel } from './agents.ts'
import type { WorkspaceConfig } from './budgets.ts'
import { modelPrice } from './known-models.ts'
import type { Price, ProviderConfig } from './providers.ts'

interface Sections {
  providers: Record<string, ProviderConfig>
  agents: Record<string, AgentSettings>
  workspaces: Record<string, WorkspaceConfig>
}

export function priceOf({ providers }: Pick<Sections, 'providers'>, reference: string): Price | undefined {
  const { provider, model } = splitModel(reference)
  const config = Object.hasOwn(providers, provider) ? providers[provider] : undefined
  return config && modelPrice(config, model)
}

function checkModel(sections: Sections, agent: AgentSettings, reference: string): string | undefined {
  const { provider, model } = splitModel(reference)
  if (!Object.hasOwn(sections.providers, provider)) {
    return `No provider is named ${quote(provider)}. ${suggest(provider, Object.keys(sections.providers))}`
  }
  const { budget, personBudget } = sections.workspaces[agent.workspace] ?? {}
  const capsCost =
    agent.budget.costPerDay ?? agent.budget.costPerTurn ?? budget?.costPerDay ?? personBudget?.costPerDay
  if (capsCost === undefined || priceOf(sections, reference)) return undefined
  return `A budget caps its cost and the catalogue has none for it, so it needs a price under providers.${provider}.models.${quote(model)}.`
}

export function checkReferences(sections: Sections): Mistake[] {
  const mistakes: Mistake[] = []
  for (const [name, agent] of Object.entries(sections.agents)) {
    for (const [index, reference] of [agent.model, ...agent.fallbacks].entries()) {
      const message = checkModel(sections, agent, reference)
      if (message)
        mistakes.push({
          path: ['agents', name, ...(index === 0 ? ['model'] : ['fallbacks', index - 1])],
          message,
        })
    }
  }
  for (const [name, { delegation, workspace }] of Object.entries(sections.agents)) {
    const agentsInWorkspace = Object.keys(sections.agents).filter(
      (other) => sections.agents[other]?.workspace === workspace,
    )
    for (const [index, other] of delegation.agents.entries()) {
      const message = `Its workspace has no agent named ${quote(other)}. ${suggest(other, agentsInWorkspace)}`
      if (!agentsInWorkspace.includes(other))
        mistakes.push({ path: ['agents', name, 'delegation', 'agents', index], message })
    }
  }
  const used = [...new Set(Object.values(sections.agents).map(({ workspace }) => workspace))]
  for (const name of Object.keys(sections.workspaces).filter((each) => !used.includes(each))) {
    mistakes.push({
      path: ['workspaces', name],
      message: `No agent is in this workspace. ${suggest(name, used)}`,
    })
  }
  return mistakes
}
