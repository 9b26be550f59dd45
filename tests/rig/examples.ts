/** Runs an example by the shell blocks of its README. */
import { spawn } from 'node:child_process'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import { scratchFolder } from './databases.ts'
import { BIN } from './processes.ts'
import { until } from './until.ts'

const folderOf = (name: string) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url))

export function blocksOf(name: string) {
  const readme = readFileSync(join(folderOf(name), 'README.md'), 'utf8')
  return [...readme.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block)
}

/** A copy of the example, far from any node_modules, with `turnkeep` on the path as after a global install. */
export function copyExample(name: string, env: Record<string, string>) {
  const [cwd, bin] = [scratchFolder(), scratchFolder()]
  cpSync(folderOf(name), cwd, {
    recursive: true,
    filter: (path) => !/\/\.(env|turnkeep)$|\/(notices|inbox|outbox)$/.test(path),
  })
  writeFileSync(join(bin, 'turnkeep'), `#!/bin/sh\nexec node '${BIN}' "$@"\n`, { mode: 0o755 })
  const PATH = `${bin}:${dirname(process.execPath)}:${process.env.PATH}`
  return {
    cwd,
    terminal(commands: string) {
      const child = spawn('sh', ['-ec', commands], { cwd, env: { PATH, ...env }, detached: true })
      let output = ''
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
      const exited = new Promise((resolve) => child.on('close', resolve))
      onTestFinished(async () => {
        if (child.exitCode === null) process.kill(-(child.pid as number), 'SIGKILL')
        await exited
      })
      const sees = (text: string) =>
        until(`it prints "${text}"`, () => {
          if (child.exitCode) throw new Error(output)
          return output.includes(text)
        })
      return { exited, sees, output: () => output }
    },
  }
}
