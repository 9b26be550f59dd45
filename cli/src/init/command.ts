import type { Command } from 'commander'
import { DEFAULT_CONFIG, option } from '../flags.ts'

export function initCommand(program: Command): void {
  program
    .command('init')
    .description('write a config to start from')
    .addOption(option('--config <file>', 'the file to write').default(DEFAULT_CONFIG))
    .option(
      '--base-url <url>',
      'an OpenAI-compatible server (default: the vendor whose key is set, or Ollama)',
    )
    .option('--model <name>', 'a model that it serves (default: one of the vendor’s, or qwen3)')
    .option('--force', 'replace the file if it exists')
    .action(async (flags) => (await import('./init.ts')).init(flags))
}
