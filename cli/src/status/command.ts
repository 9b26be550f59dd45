import type { Command } from 'commander'
import { itemCommand } from '../flags.ts'

export function statusCommand(program: Command): void {
  itemCommand(program, 'status', 'show the nodes, the agents and what waits').action(async (flags) =>
    (await import('./status.ts')).status(flags),
  )
}
