import { spawn } from 'node:child_process'
import { onTestFinished } from 'vitest'
import { until } from '../rig/until.ts'
import { shellEnv } from './checkout.ts'

/** Starts a command that serves, in a process group of its own, as a terminal would. */
export function startServing(cwd: string, command: string, ...args: string[]) {
  const child = spawn(command, args, { cwd, env: shellEnv, detached: true })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text) => {
      output += text
    })
  }
  let ended: { code: number | null } | undefined
  child.on('exit', (code) => {
    ended = { code }
  })
  /** Whether any process of the group was there to get it. */
  const signalGroup = (signal: NodeJS.Signals | 0) => {
    try {
      return process.kill(-Number(child.pid), signal)
    } catch {
      return false
    }
  }
  onTestFinished(() => void signalGroup('SIGKILL'))

  /** The `nth` match in the output. */
  const prints = (pattern: RegExp, nth = 1) => {
    const look = () => {
      const match = [...output.matchAll(new RegExp(pattern, 'g'))][nth - 1]
      if (!match && ended) throw new Error(`It ended without printing ${pattern}:\n${output}`)
      return match
    }
    return until(`it prints ${pattern}`, look, 400_000)
  }

  return {
    child,
    signalGroup,
    prints,
    output: () => output,
    url: async (nth = 1) => String((await prints(/is ready at (\S+)\s/, nth))[1]),
    exitCode: async () => (await until('it exits', () => ended)).code,
  }
}
