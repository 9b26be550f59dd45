import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { stripVTControlCharacters } from 'node:util'
import { onTestFinished } from 'vitest'
import { scratchFolder } from '../rig/databases.ts'
import { BIN, type RunOptions, runTurnkeep } from '../rig/processes.ts'
import { until } from '../rig/until.ts'

/** Runs a command to its end. */
export async function run(
  args: string[],
  { stdin, ...options }: RunOptions & { stdin?: string | Buffer } = {},
) {
  const { child, exited, output } = runTurnkeep(args, options)
  if (stdin !== undefined) child.stdin.end(stdin)
  return { code: await exited, ...output }
}

/** The `script` of util-linux gives a command a real terminal. */
export const hasTerminal = process.platform === 'linux' && existsSync('/usr/bin/script')

export function runInTerminal(args: string[], { cwd = scratchFolder(), env = {} }: RunOptions = {}) {
  const command = [process.execPath, BIN, ...args].map((word) => `'${word}'`).join(' ')
  const child = spawn('script', ['-qfec', `stty cols 200 rows 50; exec ${command}`, '/dev/null'], {
    cwd,
    env: { PATH: process.env.PATH, TERM: 'xterm', ...env },
  })
  let raw = ''
  let position = 0
  child.stdout.setEncoding('utf8').on('data', (text) => {
    raw += text
  })
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve))
  onTestFinished(async () => {
    child.kill('SIGKILL')
    await exited
  })
  const screen = () => stripVTControlCharacters(raw).replaceAll('\r', '')
  return {
    exited,
    screen,
    raw: () => raw,
    type: (keys: string) => child.stdin.write(keys),
    /** Waits for these texts in order, past whatever was waited for before. */
    async sees(...texts: string[]) {
      for (const text of texts) {
        await until(`the terminal shows "${text}"`, () => screen().includes(text, position)).catch(
          (error) => {
            throw new Error(`${error.message}:\n${screen()}`)
          },
        )
        position = screen().indexOf(text, position) + text.length
      }
    },
  }
}
