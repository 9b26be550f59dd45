/** Tools that run in an executor, which is another process. Each result and error is labelled with the executor's name. */
import {
  type Config,
  type ExecutorOutcome,
  type FlowSettings,
  MACHINE_TOOLS,
  mergeFlowSettings,
  type OfferedTool,
  quote,
  type Tool,
  ToolRefusal,
  type ToolResult,
} from '@turnkeep/contracts'
import { DEADLINE_GRACE_MS } from '../execution.ts'
import { flowSettingsOfShell, folderUseOf, NO_NETWORK } from '../flow.ts'
import type { OpenSource } from '../source.ts'
import { type ExecutorLink, PICK_UP_TIMEOUT_MS } from './link.ts'

export const remoteName = (executor: string, tool: string): string => `${executor}_${tool}`

const labelled = (executor: string, text: string): string => `[Executor ${quote(executor)}] ${text}`

function resultOf(executor: string, outcome: ExecutorOutcome): ToolResult {
  if (outcome.kind === 'refused') throw new ToolRefusal(labelled(executor, outcome.reason), outcome)
  if (outcome.kind === 'broke') throw new Error(labelled(executor, outcome.reason))
  const files = outcome.files?.map((file) => ({ ...file, data: Buffer.from(file.data, 'base64') }))
  return { text: labelled(executor, `Result:\n${outcome.text}`), isError: outcome.isError, files }
}

/** A file tool sends nothing anywhere, so the config's `outbound` passes it by. */
function flowSettingsOf(offered: OfferedTool, configured: FlowSettings = {}): FlowSettings {
  if (offered.name === 'shell')
    return flowSettingsOfShell(!offered.description.includes(NO_NETWORK), configured)
  return folderUseOf(offered.name) ? { outside: configured.outside } : mergeFlowSettings(offered, configured)
}

function remoteTool(
  link: ExecutorLink,
  config: Config,
  executor: string,
  offered: OfferedTool,
  name: string,
): Tool {
  return {
    ...offered,
    ...flowSettingsOf(offered, config.executors[executor]),
    folder: folderUseOf(offered.name),
    name,
    // The executor keeps the tool's own deadline. This one is longer, so that a call which the executor never took
    // is reported as not run, and not as timed out.
    timeout: PICK_UP_TIMEOUT_MS + offered.timeout + DEADLINE_GRACE_MS,
    async run(input, { signal, callbackUrl: _, ...context }) {
      const ref = { workspaceId: context.workspace, name: executor }
      const call = {
        request: { tool: offered.name, input, context },
        definition: JSON.stringify(offered),
        usesFolder: folderUseOf(offered.name) !== undefined,
      }
      return resultOf(executor, await link.call(ref, call, signal))
    },
  }
}

/** A placeholder that keeps the tool's name taken, so that the model is told why it is missing and no other source answers. */
function missingTool(executor: string, name: string, hasOffered: boolean): Tool {
  const why = hasOffered ? 'It does not offer this tool' : 'It is not connected'
  return {
    name,
    description: labelled(executor, `${why}.`),
    input: { type: 'object' },
    effect: 'read',
    private: false,
    run: () => Promise.reject(new ToolRefusal(labelled(executor, `${why}, so nothing ran.`))),
  }
}

/** Where copies define a tool differently, the newest copy's definition counts. */
function parseOffer(offer: string): OfferedTool[] {
  const all: OfferedTool[] = JSON.parse(offer)
  return all.filter((tool) => all.find(({ name }) => name === tool.name) === tool)
}

/** Caches an executor's tools until its offer changes, so that their schemas are compiled only once. */
function cachedByOffer(
  link: ExecutorLink,
  toolsOf: (executor: string, offered: OfferedTool[] | undefined) => Tool[],
): (workspaceId: string, executor: string) => Promise<Tool[]> {
  const known = new Map<string, { offer: string | undefined; tools: Tool[] }>()
  return async (workspaceId, name) => {
    const [key, offer] = [`${workspaceId}/${name}`, await link.offerOf({ workspaceId, name })]
    const last = known.get(key)
    const tools =
      last && last.offer === offer ? last.tools : toolsOf(name, offer ? parseOffer(offer) : undefined)
    known.set(key, { offer, tools })
    return tools
  }
}

/** The shell and file tools of an agent that has an `executor`. */
export const openExecutorsMachine: OpenSource = async ({ config, executors: link }) => {
  const toolsAt = cachedByOffer(link, (executor, offered) =>
    MACHINE_TOOLS.map((name) => {
      const tool = offered?.find((each) => each.name === name)
      return tool
        ? remoteTool(link, config, executor, tool, name)
        : missingTool(executor, name, offered !== undefined)
    }),
  )
  return { tools: ({ workspace, executor }) => (executor ? toolsAt(workspace, executor) : []) }
}

export const openRemoteTools: OpenSource = async ({ config, executors: link }) => {
  const toolsAt = cachedByOffer(link, (executor, offered = []) =>
    offered.map((tool) => remoteTool(link, config, executor, tool, remoteName(executor, tool.name))),
  )
  return {
    tools: async ({ workspace, executorTools }) =>
      (await Promise.all(executorTools.map((name) => toolsAt(workspace, name)))).flat(),
  }
}
