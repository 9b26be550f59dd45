/** Opens the process's tool sources, and builds the set of tools that one turn gets. */
import {
  type AgentConfig,
  type BuiltinConfig,
  SetupError,
  type Tool,
  type ToolDefinition,
  type ToolSpec,
  type ToolSummary,
} from '@turnkeep/contracts'
import { Context, Effect, Layer } from 'effect'
import type { TurnInfo } from '../host.ts'
import { isCatalogueTool } from './catalogue/catalogue.ts'
import { searchTool } from './catalogue/search.ts'
import type { CredentialLink } from './credentials.ts'
import { findMisspellings } from './policy/misspellings.ts'
import { isGranted } from './policy/policy.ts'
import { findPassedOverSources, sourcePrefixesOf } from './policy/prefixes.ts'
import { resultLimit } from './presentation.ts'
import { redact, sensitiveFields } from './redaction.ts'
import { createSelector, type Selector } from './selection.ts'
import type { Inventory, Offer, Offeree, SourceContext, ToolSource } from './source.ts'
import { sources } from './sources.ts'

/** A tool with no `run` belongs to the gateway, and runs in a transaction through `TurnHost.transact`. */
export type AnyTool = Tool | ToolDefinition

export interface ToolSet {
  /** The tools that a request declares. */
  offered: ToolSpec[]
  /** What the sources and the catalogue add to the agent's instructions. */
  instructions: string[]
  /** How many granted tools are not declared, and are found with `search` instead. */
  inCatalogue: number
  /** Whether tools that are declared now would go into the catalogue under this window. */
  wouldMoveToCatalogue(window: number): boolean
  /** `tool_search`. It only describes granted tools, so no rule applies to it. */
  search: Tool
  secrets: readonly string[]
  sourcePrefixes: readonly string[]
  credentials: CredentialLink
  /** Finds a tool whether or not it is granted. */
  find(name: string): AnyTool | undefined
  sensitiveOf(name: string): string[]
}

async function offerOf(source: ToolSource, turn: Offeree): Promise<Offer> {
  if (source.offerTo) return source.offerTo(turn)
  const instructions = source.instructions?.(turn.agent)
  return { tools: await source.tools(turn.agent), instructions: instructions ? [instructions] : [] }
}

/** Without `policyNow`, the agent's policy is taken to be the present one. */
type ToolSetTurn = Offeree & Partial<Pick<TurnInfo, 'policyNow'>>

/** What is the same for all the turns under one config. */
interface Shared extends Pick<ToolSet, 'secrets' | 'sourcePrefixes' | 'credentials'> {
  select: Selector
  limits: BuiltinConfig['toolSearch']
}

function createToolSet(
  turn: ToolSetTurn,
  hostTools: readonly ToolDefinition[],
  offers: readonly Offer[],
  window: number,
  { secrets, sourcePrefixes, credentials, select, limits }: Shared,
): ToolSet {
  const requester = { sender: turn.principal, surface: turn.route.surface, sourcePrefixes }
  const all = hostTools.concat(...offers.map(({ tools }) => tools))
  const { byName, granted, catalogue } = select(all, turn.agent.tools, turn.toolLists, requester)
  const usesCatalogue = catalogue.isNeeded(window, limits)
  function isStillGranted(name: string): boolean {
    const policy = turn.policyNow?.() ?? turn.agent.tools
    return policy === turn.agent.tools || isGranted(policy, { name }, requester)
  }
  const search = searchTool(catalogue, isStillGranted, resultLimit({ contextWindow: window }))
  function find(name: string): AnyTool | undefined {
    // A model goes on searching after the catalogue has gone out of use, so only a source's own tool then comes first.
    if (isCatalogueTool(name) && (usesCatalogue || !byName.has(name)))
      return name === search.name ? search : undefined
    return byName.get(name) ?? offers.map((offer) => offer.standInFor?.(name)).find(Boolean)
  }
  const given = turn.call?.sensitive
  const instructions = offers.flatMap(({ instructions }) => instructions).map((text) => redact(text, secrets))
  return {
    offered: usesCatalogue ? catalogue.declared : granted,
    instructions: usesCatalogue ? [...instructions, catalogue.instructions(window)] : instructions,
    inCatalogue: usesCatalogue ? catalogue.tools.length : 0,
    wouldMoveToCatalogue: (smallerWindow) => !usesCatalogue && catalogue.isNeeded(smallerWindow, limits),
    search,
    credentials,
    secrets: given ? [...secrets, ...given.values] : secrets,
    sourcePrefixes,
    find,
    sensitiveOf(name) {
      const tool = find(name)
      return [...(tool ? sensitiveFields(tool) : []), ...(given?.fields ?? [])]
    },
  }
}

function reportMisspellings(context: SourceContext, agent: string, tools: readonly Tool[]): void {
  const policy = context.config.agents[agent]?.tools
  const problem =
    policy &&
    findMisspellings(
      policy,
      tools.map(({ name }) => name),
    ).join(' ')
  if (problem) context.log('warn', `agents.${agent}.tools: ${problem}`)
  context.alert(`agents.${agent}.tools`, problem || null)
}

const MAX_SUMMARY_CHARS = 300

function summarise(
  { name, description, effect, implied, outbound, unchecked }: Tool,
  secrets: readonly string[],
): ToolSummary {
  return {
    name,
    description: redact(description, secrets).slice(0, MAX_SUMMARY_CHARS),
    effect,
    implied,
    outbound,
    unchecked,
  }
}

export class Toolbox extends Context.Service<
  Toolbox,
  {
    /** `window` is the smallest of the turn's models, in tokens. */
    toolSetFor(
      turn: ToolSetTurn,
      hostTools: readonly ToolDefinition[],
      window?: number,
    ): Effect.Effect<ToolSet>
    /** What the sources have now, for operators. */
    inventory: Effect.Effect<Inventory>
  }
>()('turnkeep/Toolbox') {
  static layer(context: SourceContext, secrets: readonly string[]): Layer.Layer<Toolbox, SetupError> {
    const open = Effect.gen(function* () {
      const opened: ToolSource[] = []
      for (const openSource of sources) {
        const opening = Effect.tryPromise({ try: () => openSource(context), catch: (error) => error }).pipe(
          Effect.catch((error) =>
            error instanceof SetupError
              ? Effect.fail(new SetupError(redact(error.message, secrets)))
              : Effect.die(error),
          ),
        )
        const source = yield* Effect.acquireRelease(opening, (source) =>
          Effect.promise(async () => source?.close?.()),
        )
        if (source) opened.push(source)
      }
      const toolsOf = async (agent: AgentConfig): Promise<Tool[]> =>
        (await Promise.all(opened.map((source) => source.tools(agent)))).flat()

      const sourcePrefixes = sourcePrefixesOf(context.config)
      for (const [name, agent] of Object.entries(context.config.agents)) {
        for (const remark of findPassedOverSources(agent.tools, sourcePrefixes))
          context.log('info', `agents.${name}.tools: ${remark}`)
        const tools = Effect.promise(() => toolsOf(agent))
        yield* Effect.forkScoped(Effect.map(tools, (all) => reportMisspellings(context, name, all)))
      }
      const { credentials, config } = context
      const select = createSelector(secrets)
      const shared = { secrets, sourcePrefixes, credentials, select, limits: config.builtin.toolSearch }
      return Toolbox.of({
        inventory: Effect.promise(async () => {
          const tools: Inventory['tools'] = {}
          for (const [name, agent] of Object.entries(context.config.agents))
            tools[name] = (await toolsOf(agent)).map((tool) => summarise(tool, secrets))
          const unusable = Object.fromEntries(opened.flatMap((source) => source.unusable?.() ?? []))
          const skillProblems = Object.fromEntries(opened.flatMap((source) => source.skillProblems?.() ?? []))
          return {
            tools,
            unusable,
            skillProblems,
            mcpServers: opened.flatMap((source) => source.servers?.() ?? []),
            openapi: opened.flatMap((source) => source.apis?.() ?? []),
          }
        }),
        toolSetFor: (turn, hostTools, window = turn.agent.contextWindow) =>
          Effect.promise(async () => {
            const offers = await Promise.all(opened.map((source) => offerOf(source, turn)))
            return createToolSet(turn, hostTools, offers, window, shared)
          }),
      })
    })
    return Layer.effect(Toolbox, open)
  }
}
