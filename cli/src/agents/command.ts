import type { Command } from 'commander'
import { itemCommand, listCommand } from '../flags.ts'

const load = () => import('./agents.ts')

export function agentsCommand(program: Command): void {
  const agents = program
    .command('agents')
    .description('list agents, see their tools, and pause or resume them')
  listCommand(agents, 'list the agents').action(async (flags) => (await load()).list(flags))
  itemCommand(agents, 'show <agent>', 'show its model, and what its rules make of each tool').action(
    async (agent, flags) => (await load()).show(agent, flags),
  )
  itemCommand(agents, 'pause <agent>', 'let its turns wait, and start none of its tools')
    .option('--reason <text>', 'for the other operators')
    .action(async (agent, flags) => (await load()).pause(agent, flags))
  itemCommand(agents, 'resume <agent>', 'let its turns go on').action(async (agent, flags) =>
    (await load()).resume(agent, flags),
  )
}
