import type { Command } from 'commander'

export function schemaCommand(program: Command): void {
  program
    .command('schema')
    .description('print the config’s JSON Schema, for editors')
    .action(async () => void process.stdout.write((await import('./schema.ts')).schemaText()))
}
