/** Types the tutorial's commands into one shell, and compares what each prints with the output that the page shows. */
import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { scratchFolder } from '../rig/databases.ts'
import { until } from '../rig/until.ts'

const ID = /\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g
const EXIT_STATUS = /^exit status (\d+)\n/m
/** These change nothing, so they are repeated until the server has caught up, as the page tells its reader to do. */
const ONLY_LOOKS = /^(cat \S+|turnkeep (approvals|policy explain .*))\n$/

/** Each `sh` block, with the `text` block after it. A command that has none must print nothing. */
const steps = [
  ...readFileSync('docs/tutorial.md', 'utf8').matchAll(/^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?/gms),
].map(([, commands, expected = '']) => ({ commands, expected }))

/** Without what differs from run to run. The port does here, since the test takes a free one. */
const comparable = (output: string) =>
  output
    .replace(ID, 'ID')
    .replace(/\d{4}-\d\d-\d\d \d\d:\d\d/g, 'TIME')
    .replace(/127\.0\.0\.1:\d+/g, 'ADDRESS')
    .replace(/#link=\S+/g, '#link=SECRET')
    .trim()

function openShell() {
  const env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    TMPDIR: scratchFolder(),
    TURNKEEP_PORT: '0',
  }
  const shell = spawn('sh', { env, detached: true })
  const closed = new Promise((resolve) => shell.on('close', resolve))
  onTestFinished(async () => {
    process.kill(-(shell.pid as number), 'SIGKILL')
    await closed
  })
  let printed = ''
  shell.stdout.setEncoding('utf8').on('data', (text) => (printed += text))
  shell.stdin.write('exec 2>&1\n')
  const output = () => printed.replace(EXIT_STATUS, '')

  return async function type(commands: string) {
    printed = ''
    shell.stdin.write(`${commands}\necho "exit status $?"\n`)
    const [, status] = await until(`this ends: ${commands}`, () => EXIT_STATUS.exec(printed))
    // A server in the background prints its welcome, or why it cannot start, in one piece.
    if (commands.endsWith('&\n')) await until('the server has printed something', () => output().trim())
    return { status: Number(status), output: output() }
  }
}

test('each command of the tutorial prints what the page shows, through two kills', async () => {
  const type = openShell()
  const serverStatuses: number[] = []
  let lastShownId = ''

  for (const { commands, expected } of steps) {
    async function run() {
      const { status, output } = await type(commands.replace(/\b[A-Z]+_ID\b/, lastShownId))
      lastShownId = output.match(ID)?.[0] ?? lastShownId
      return { commands, status, output: comparable(output) }
    }
    const wanted = { commands, status: 0, output: comparable(expected) }
    if (ONLY_LOOKS.test(commands)) await expect.poll(run, { timeout: 60_000 }).toEqual(wanted)
    else if (commands.startsWith('kill '))
      // A reader types more slowly than a process ends. Shells differ in how they report the end.
      serverStatuses.push((await type(`${commands}wait $!`)).status)
    else expect(await run()).toEqual(wanted)
  }

  const KILLED = 128 + 9
  expect(serverStatuses).toEqual([KILLED, KILLED, 0])
}, 240_000)
