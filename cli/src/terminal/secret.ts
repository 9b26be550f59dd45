import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { CommandError } from '../exit.ts'

/** Reads all of piped input or, on a terminal, one line that is not shown. */
export async function readSecret(prompt: string): Promise<string> {
  if (!process.stdin.isTTY) return text(process.stdin)
  // With no output, the keys are read and none is echoed.
  const reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 })
  process.stderr.write(prompt)
  try {
    for await (const line of reader) return line
    throw new CommandError('interrupted', 'Cancelled.')
  } finally {
    reader.close()
    process.stderr.write('\n')
  }
}
