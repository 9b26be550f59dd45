import type { Command } from 'commander'
import { listCommand } from '../flags.ts'

export function surfacesCommand(program: Command): void {
  const surfaces = program.command('surfaces').description('show each surface’s health')
  listCommand(surfaces, 'list the config’s surfaces').action(async (flags) =>
    (await import('./surfaces.ts')).list(flags),
  )
}
