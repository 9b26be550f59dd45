import { spawn } from 'node:child_process'
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { SILENCE } from '@turnkeep/contracts'
import { expect, onTestFinished, test } from 'vitest'
import { newEmbedded, scratchFolder } from '../rig/databases.ts'
import { startModelServer } from '../rig/model-server.ts'
import { BIN } from '../rig/processes.ts'
import { until } from '../rig/until.ts'

const example = new URL('../../examples/daily-briefing', import.meta.url)
const readme = readFileSync(new URL(`${example}/README.md`), 'utf8')
const [startTurnkeep, tryIt] = [...readme.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block)

test('the daily briefing runs as its README says', async () => {
  const model = await startModelServer()
  onTestFinished(model.close)
  model.otherwise((call) => {
    if (call.unanswered.join().includes('Heartbeat')) call.reply(SILENCE)
    else if (call.results.length > 0) call.reply(`Good morning. ${call.results.join()}`)
    else call.callTools(['memory_search', { query: 'deadline' }])
  })
  const [cwd, bin] = [scratchFolder(), scratchFolder()]
  cpSync(example, cwd, { recursive: true, filter: (path) => !/\/(\.env|\.turnkeep|notices)$/.test(path) })
  writeFileSync(join(bin, 'turnkeep'), `#!/bin/sh\nexec node '${BIN}' "$@"\n`, { mode: 0o755 })
  const env = {
    PATH: `${bin}:${dirname(process.execPath)}:${process.env.PATH}`,
    MODEL_URL: model.baseUrl,
    TURNKEEP_PORT: '0',
    TURNKEEP_DATA_DIR: (await newEmbedded()).dataDir,
  }
  function terminal(commands: string) {
    const child = spawn('sh', ['-ec', commands], { cwd, env, detached: true })
    const shell = { child, output: '', exited: new Promise((resolve) => child.on('close', resolve)) }
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (shell.output += text))
    onTestFinished(async () => {
      if (child.exitCode === null) process.kill(-(child.pid as number), 'SIGKILL')
      await shell.exited
    })
    return shell
  }

  const server = terminal(startTurnkeep)
  await until('it is ready', () => {
    if (server.child.exitCode) throw new Error(server.output)
    return server.output.includes('is ready at')
  })
  const person = terminal(tryIt)
  expect(await person.exited, person.output).toBe(0)
  expect(person.output).toMatch(/briefing .*30 8 \* \* MON-FRI \(America\/New_York\) +active/)
  expect(person.output).toMatch(/Good morning.*15 April.*NOTHING_TO_REPORT.*\(by hand\) +completed/s)

  const team = join(cwd, 'notices/team')
  const notice = await until(
    'it is posted',
    () => existsSync(team) && readdirSync(team).find((name) => name.endsWith('.md')),
  )
  expect(readFileSync(join(team, notice), 'utf8')).toMatch(/Good morning.*15 April/s)
  expect(readdirSync(join(cwd, 'notices'))).toEqual(['team'])
})
