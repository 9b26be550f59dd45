/** Opens the process's tool sources, and builds the set of tools that one turn gets. */
import {
  type AgentConfig,
  SetupError,
  type Tool,
  type ToolDefinition,
  type ToolSpec,
  type ToolSummary,
} from '@turnkeep/contracts'
import { Context, Effect, Layer } from 'effect'
import { visibleSchema } from './binding.ts'
import type { CredentialLink } from './credentials.ts'
import { findMisspellings } from './policy/misspellings.ts'
import { isGranted, isListed } from './policy/policy.ts'
import { findPassedOverSources, sourcePrefixesOf } from './policy/prefixes.ts'
import { redact, sensitiveFields } from './redaction.ts'
import type { Inventory, Offer, Offeree, SourceContext, ToolSource } from './source.ts'
import { sources } from './sources.ts'

/** A tool with no `run` belongs to the gateway, and runs in a transaction through `TurnHost.transact`. */
export type AnyTool = Tool | ToolDefinition

export interface ToolSet {
  /** The tools that the model is offered. */
  offered: ToolSpec[]
  /** What the sources add to the agent's instructions. */
  instructions: string[]
  secrets: readonly string[]
  sourcePrefixes: readonly string[]
  credentials: CredentialLink
  /** Finds a tool whether or not it is granted. */
  find(name: string): AnyTool | undefined
  sensitiveOf(name: string): string[]
}

/**
 * Cached so that each tool has one spec and one schema object, by which later stages cache their own results. A reload
 * can add to `secrets`, and the specs are then made again.
 */
function createDescriber(secrets: readonly string[]): (tool: AnyTool) => ToolSpec {
  const specs = new WeakMap<AnyTool, { spec: ToolSpec; secretCount: number }>()
  return (tool) => {
    const known = specs.get(tool)
    if (known?.secretCount === secrets.length) return known.spec
    const { $schema: _, ...input } = visibleSchema(tool)
    const spec = { name: tool.name, description: redact(tool.description, secrets), input }
    specs.set(tool, { spec, secretCount: secrets.length })
    return spec
  }
}

async function offerOf(source: ToolSource, turn: Offeree): Promise<Offer> {
  if (source.offerTo) return source.offerTo(turn)
  const instructions = source.instructions?.(turn.agent)
  return { tools: await source.tools(turn.agent), instructions: instructions ? [instructions] : [] }
}

function createToolSet(
  turn: Offeree,
  hostTools: readonly ToolDefinition[],
  offers: readonly Offer[],
  { secrets, sourcePrefixes, credentials }: Pick<ToolSet, 'secrets' | 'sourcePrefixes' | 'credentials'>,
  describe: (tool: AnyTool) => ToolSpec,
): ToolSet {
  const byName = new Map<string, AnyTool>()
  for (const tool of [...hostTools, ...offers.flatMap(({ tools }) => tools)])
    if (!byName.has(tool.name)) byName.set(tool.name, tool)
  const find = (name: string): AnyTool | undefined =>
    byName.get(name) ?? offers.map((offer) => offer.standInFor?.(name)).find(Boolean)
  const given = turn.call?.sensitive
  const requester = { sender: turn.principal, surface: turn.route.surface, sourcePrefixes }
  const offered = [...byName.values()]
    .filter(
      (tool) => isGranted(turn.agent.tools, tool, requester) && isListed(turn.toolLists, tool, requester),
    )
    .map(describe)
  return {
    offered,
    credentials,
    instructions: offers.flatMap(({ instructions }) => instructions).map((text) => redact(text, secrets)),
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
    toolSetFor(turn: Offeree, hostTools: readonly ToolDefinition[]): Effect.Effect<ToolSet>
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
      const describe = createDescriber(secrets)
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
        toolSetFor: (turn, hostTools) =>
          Effect.promise(async () => {
            const offers = await Promise.all(opened.map((source) => offerOf(source, turn)))
            return createToolSet(
              turn,
              hostTools,
              offers,
              { secrets, sourcePrefixes, credentials: context.credentials },
              describe,
            )
          }),
      })
    })
    return Layer.effect(Toolbox, open)
  }
}
