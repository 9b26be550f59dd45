import type { Command } from 'commander'
import { itemCommand } from '../flags.ts'

export function signInCommand(program: Command): void {
  itemCommand(program, 'console', 'print a one-time link that signs a browser in to the console').action(
    async (flags) => (await import('./link.ts')).printLink(flags),
  )
}
