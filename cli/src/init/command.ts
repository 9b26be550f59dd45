import type { Command } from 'commander'
import { DEFAULT_CONFIG, option } from '../flags.ts'

export function initCommand(program: Command): void {
  program
    .command('init')
    .description('write a config to start from')
    .addOption(option('--config <file>', 'the file to write').default(DEFAULT_CONFIG))
    .option('--base-url <url>', 'an OpenAI-compatible server', 'http://127.0.0.1:11434/v1')
    .option('--model <name>', 'a model that it serves', 'qwen3')
    .option('--force', 'replace the file if it exists')
    .action(async (flags) => (await import('./init.ts')).init(flags))
}
