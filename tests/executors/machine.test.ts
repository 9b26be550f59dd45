import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, type TestContext, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, scratchFolder } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'
import { ended, plan, statusesOf } from '../rig/plans.ts'
import { freePort } from '../rig/ports.ts'
import { runTurnkeep, spawnNode } from '../rig/processes.ts'
import { until } from '../rig/until.ts'

/** It notes each run, and ends once the test has made the file `go`. */
const HELD = {
  command: 'echo run >> runs; for i in $(seq 900); do [ -e go ] && break; sleep 0.1; done; echo released',
}

async function setUp(context: TestContext) {
  const local = scratchFolder()
  const parts = {
    agents: { helper: { executor: 'box', tools: { allow: ['shell', 'file_*'] } } },
    builtin: { files: { root: local }, shell: { sandbox: false } },
  }
  const cluster = await startCluster(context, 'postgres', parts)
  const { api } = await cluster.join('gateway')
  const { token } = await api.as('executor', { name: 'box' })
  const cwd = scratchFolder()
  const hash = createHash('sha256').update('service:server').digest('hex').slice(0, 24)
  const file = (name: string) => join(cwd, `turnkeep-files/default/helper/service-server-${hash}`, name)
  const send = (tool: string, input: object) => api.send(plan(cluster.model, [[tool, input]]))
  async function outcome(receipt: { turnId: string }) {
    const { reply } = await ended(api, receipt)
    return [...(await statusesOf(api, receipt)), reply]
  }
  return {
    ...{ cluster, api, local, file, send, outcome, config: configFor(cluster.model, parts) },
    call: async (tool: string, input: object) => outcome(await send(tool, input)),
    async hold() {
      const receipt = await send('shell', HELD)
      await until('the command runs', () => existsSync(file('runs')))
      return receipt
    },
    async executor({ url }: Pick<Api, 'url'> = api, ...flags: string[]) {
      const env = { TURNKEEP_TOKEN: token, TURNKEEP_URL: url }
      const started = runTurnkeep(['executor', ...flags], { cwd, env, onFinished: context.onTestFinished })
      await until('it has connected', () => {
        if (started.child.exitCode !== null) throw new Error(started.output.stderr)
        return started.output.stderr.includes('Connected as the executor "box"')
      })
      return started
    },
  }
}

describe.skipIf(!hasPostgres).concurrent('turnkeep executor', () => {
  test('runs the shell and the files of an agent, and nothing falls back to the runtime', async (context) => {
    const { expect } = context
    const { cluster, api, local, file, call, executor } = await setUp(context)
    await cluster.join('runtime')
    const absent = ['failed', 'Error: [Executor "box"] It is not connected, so nothing ran.']
    expect(await call('shell', { command: 'touch early' })).toEqual(absent)

    const box = await executor((await cluster.join('gateway')).api)
    expect((await call('file_write', { path: 'note', content: 'héllo' }))[0]).toBe('succeeded')
    expect(readFileSync(file('note'), 'utf8')).toBe('héllo')
    expect(await call('shell', { command: 'cat note; echo $TURNKEEP_TOKEN' })).toEqual([
      'succeeded',
      '[Executor "box"] Result:\nhéllo\n',
    ])
    expect((await call('file_read', { path: '../../outside' }))[0]).toBe('failed')
    await cluster.sql('delete from turnkeep.executors')
    await until('it has offered its tools again', async () => (await api.ok('GET', '/executors')).items[0])
    const listing = runTurnkeep(['executors'], {
      env: { TURNKEEP_URL: api.url, TURNKEEP_TOKEN: api.token },
      onFinished: context.onTestFinished,
    })
    await listing.exited
    expect(listing.output.stdout).toMatch(/box +default +connected .*shell/)

    expect(await box.end('SIGTERM')).toBe(0)
    expect(await call('file_write', { path: 'late', content: '' })).toEqual(absent)
    await executor(api, '--no-shell')
    expect((await call('shell', { command: 'touch late' }))[1]).toContain('does not offer this tool')
    expect([
      readdirSync(local),
      readdirSync(file('.')),
      await cluster.sql('select from turnkeep.executor_calls'),
    ]).toEqual([[], ['note'], []])
  })

  test('limits a command as its flags say, and the model is told', async (context) => {
    const { cluster, api, call, executor } = await setUp(context)
    await Promise.all([executor(api, '--file-bytes', '1000'), cluster.join('runtime')])
    context
      .expect(await call('shell', { command: 'head -c 2000 /dev/zero > big' }))
      .toEqual(['failed', context.expect.stringContaining('a command may use 1000 bytes for one file')])
  })

  test('a command that had begun when it was killed is unknown, and is not run again', async (context) => {
    const { cluster, file, hold, outcome, call, executor } = await setUp(context)
    const [box] = await Promise.all([executor(), cluster.join('runtime')])
    const receipt = await hold()
    await box.end('SIGKILL')
    context
      .expect(await outcome(receipt))
      .toEqual(['unknown', context.expect.stringContaining('It has gone after the tool had begun')])
    await executor()
    context.expect((await call('file_list', {}))[0]).toBe('succeeded')
    context.expect(readFileSync(file('runs'), 'utf8')).toBe('run\n')
  })

  test('keeps an agent’s files on one copy, and a second takes over without repeating what the first had begun', async (context) => {
    const { cluster, api, file, hold, outcome, call, executor } = await setUp(context)
    const [first] = await Promise.all([executor(), cluster.join('runtime')])
    await executor(api, '--root', scratchFolder())
    const receipt = await hold()
    context.expect((await call('file_read', { path: 'runs' }))[0]).toBe('succeeded')
    await first.end('SIGKILL')
    context
      .expect(await call('shell', { command: 'touch second; ls' }))
      .toEqual(['succeeded', '[Executor "box"] Result:\nsecond\n'])
    context.expect((await outcome(receipt))[0]).toBe('unknown')
    context.expect(readFileSync(file('runs'), 'utf8')).toBe('run\n')
  })

  test('a command that it was too frozen to begin has failed, and does not run when it thaws', async (context) => {
    const { cluster, call, executor } = await setUp(context)
    const [box] = await Promise.all([executor(), cluster.join('runtime')])
    box.child.kill('SIGSTOP')
    context
      .expect(await call('shell', { command: 'touch frozen' }))
      .toEqual(['failed', 'Error: [Executor "box"] It did not take the call, so nothing ran.'])
    box.child.kill('SIGCONT')
    context
      .expect(await call('shell', { command: 'touch thawed; ls' }))
      .toEqual(['succeeded', '[Executor "box"] Result:\nthawed\n'])
  })

  test('a command outlives its gateway, and reports through the next', async (context) => {
    const { cluster, config, file, hold, outcome, executor } = await setUp(context)
    const [port, onFinished] = [await freePort(), context.onTestFinished]
    const [doomed] = await Promise.all([
      spawnNode(cluster.database, config, { role: 'gateway', port, onFinished }),
      cluster.join('runtime'),
    ])
    await executor(doomed)
    const receipt = await hold()
    await doomed.end('SIGKILL')
    writeFileSync(file('go'), '')
    onFinished((await startInProcess(cluster.database, config, 'gateway', port)).stop)
    context.expect(await outcome(receipt)).toEqual(['succeeded', context.expect.stringContaining('released')])
    context.expect(readFileSync(file('runs'), 'utf8')).toBe('run\n')
  })

  test('a command whose runtime was killed is unknown, and is not run again', async (context) => {
    const { cluster, file, hold, outcome, executor } = await setUp(context)
    const [doomed] = await Promise.all([cluster.spawn('runtime'), executor()])
    const receipt = await hold()
    await doomed.end('SIGKILL')
    await cluster.join('runtime')
    context.expect((await outcome(receipt))[0]).toBe('unknown')
    context.expect(readFileSync(file('runs'), 'utf8')).toBe('run\n')
  })
})

test.for([
  [[], undefined, 4, 'tokens create NAME --role executor'],
  [['--timeout', 'soon'], 'a-token', 2, '--timeout: "soon" is not a duration'],
  [['--tmp-bytes', '1GB'], 'a-token', 2, '--tmp-bytes: Write a number'],
  [['--url', 'localhost:7420', '--no-shell'], 'a-token', 1, 'must start with http://'],
  [['--root', '.'], 'a-token', 1, 'give it a folder of its own'],
])('turnkeep executor %j says what is wrong', async ([flags, TURNKEEP_TOKEN, code, message], { expect }) => {
  const { exited, output } = runTurnkeep(['executor', ...flags], {
    env: { TURNKEEP_TOKEN, TURNKEEP_URL: `http://127.0.0.1:${await freePort()}` },
  })
  expect([await exited, output.stderr]).toEqual([code, expect.stringContaining(message)])
})
