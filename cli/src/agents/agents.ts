import { type Agent, type AgentDetail, describePrincipal, type EffectiveTool } from '@turnkeep/contracts'
import { type ItemFlags, invocation, type ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { type Columns, formatTable, printList, printResult } from '../terminal/table.ts'
import { formatTime, oneLine } from '../terminal/text.ts'

const columns: Columns<Agent> = {
  NAME: (agent) => (agent.default ? `${agent.name} (default)` : agent.name),
  WORKSPACE: (agent) => agent.workspace,
  STATUS: (agent) => (agent.paused ? 'paused' : 'active'),
}

const toolColumns: Columns<EffectiveTool> = {
  TOOL: (tool) => ({ whole: tool.name }),
  GETS: ({ verdict, exceptions }) =>
    exceptions.length > 0 ? `${verdict}, unless ${exceptions.join(' or ')}` : verdict,
  EFFECT: (tool) => tool.effect,
  DESCRIPTION: (tool) => tool.description,
}

function describe({ name, workspace, model, fallbacks, pause }: AgentDetail): string {
  const paused = pause && `paused by ${describePrincipal(pause.by)} at ${formatTime(pause.at)}`
  const rows = {
    Agent: name,
    Workspace: workspace,
    Model: [model, ...fallbacks].join(', then '),
    Status: paused ? paused + (pause.reason && `: ${pause.reason}`) : 'active',
  }
  return Object.entries(rows)
    .map(([label, text]) => label.padEnd(11) + oneLine(text))
    .join('\n')
}

export async function list(flags: ListFlags): Promise<void> {
  const { items } = await (await connect(flags)).client.agents.list({ workspace: flags.workspace })
  printList('agents', columns, items.slice(0, flags.limit), flags)
}

export async function show(name: string, flags: ItemFlags): Promise<void> {
  const agent = await (await connect(flags)).client.agents.get({ agent: name })
  printResult(`${describe(agent)}\n`, agent, flags)
  if (flags.json) return
  if (agent.tools === null) console.log('No runtime has reported its tools.')
  else if (agent.tools.length === 0) console.log('No rule under its "tools" names a tool.')
  else process.stdout.write(formatTable(toolColumns, agent.tools))
  for (const tool of agent.tools ?? [])
    if (tool.unchecked.length > 0)
      console.log(oneLine(`Only its server checks, for ${tool.name}: ${tool.unchecked.join('; ')}`))
}

export async function pause(name: string, flags: ItemFlags & { reason?: string }): Promise<void> {
  const agent = await (await connect(flags)).client.agents.pause({ agent: name, reason: flags.reason })
  printResult(
    `${name} is paused. Its messages wait for "${invocation()} agents resume ${name}".`,
    agent,
    flags,
  )
}

export async function resume(name: string, flags: ItemFlags): Promise<void> {
  const agent = await (await connect(flags)).client.agents.resume({ agent: name })
  printResult(`${name} goes on.`, agent, flags)
}
