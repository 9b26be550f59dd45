import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { hasPostgres, newEmbedded, newPostgres, scratchFolder } from '../rig/databases.ts'
import { freePort } from '../rig/ports.ts'
import { BIN, type RunOptions, runTurnkeep } from '../rig/processes.ts'
import { until } from '../rig/until.ts'
import { hasTerminal, run, runInTerminal } from './run.ts'

/** The one sentence that the server stops with. */
async function refusal(flags: string[], options?: RunOptions) {
  const { code, stderr } = await run(['serve', '--port', '0', ...flags], options)
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/^.+\n$/) })
  expect(stderr).not.toContain('hunter2')
  return stderr
}

test('with no config and empty variables, the demo agent answers, logs are JSON and the folder is locked', async () => {
  const { dataDir } = await newEmbedded()
  const empty = ['CONFIG', 'DATABASE_URL', 'HOST', 'PORT', 'ROLE', 'LOG_LEVEL', 'TOKEN', 'URL', 'AGENT']
  const env = {
    ...Object.fromEntries(empty.map((name) => [`TURNKEEP_${name}`, ''])),
    TURNKEEP_DATA_DIR: dataDir,
  }
  const server = runTurnkeep(['serve', '--port', '0'], { env })
  await until('it is ready', () => server.output.stderr.includes('is ready at http://127.0.0.1:'))

  expect((await run(['send', 'private words'], { env })).stdout).toMatch(/scripted demo agent.*private words/)
  expect(await refusal([], { env })).toContain('is locked by another Turnkeep process')

  expect(await server.end('SIGTERM')).toBe(0)
  const logs = server.output.stdout.trimEnd().split('\n')
  expect(logs.map((line) => JSON.parse(line).msg)).toEqual(expect.arrayContaining(['Ready', 'Stopped']))
  expect(server.output.stdout).not.toContain('private words')
})

test.skipIf(!hasTerminal && !process.env.CI)('logs are readable on a terminal', async () => {
  const terminal = runInTerminal(['serve', '--port', '0', '--data-dir', (await newEmbedded()).dataDir])
  await terminal.sees('is ready at')
  expect(terminal.screen()).toMatch(/^\[\d\d:\d\d:\d\d\] INFO: Ready/m)
  terminal.type('\x03')
  expect(await terminal.exited).toBe(0)
})

test.skipIf(!hasTerminal && !process.env.CI)(
  'the demo shows an approval, and whatever takes a killed server’s port gets no token',
  async () => {
    const env = { TURNKEEP_DATA_DIR: (await newEmbedded()).dataDir }
    const port = await freePort()
    const server = runTurnkeep(['serve', '--port', String(port)], { env })
    await until('it is ready', () => server.output.stderr.includes('is ready at'))
    const chat = runInTerminal(['chat'], { env })
    await chat.sees('you> ')
    chat.type('refund\r')
    await chat.sees('Approval needed: demo_refund', '"amount": 120', 'decide> ')
    chat.type('once\r')
    await chat.sees('· demo_refund: succeeded', 'No money moved.', 'you> ')

    await server.end('SIGKILL')
    await chat.sees('Reconnecting')
    let heard = ''
    const successor = createServer((socket) => socket.on('data', (bytes) => (heard += bytes))).listen(
      port,
      '127.0.0.1',
    )
    await once(successor, 'listening')
    onTestFinished(() => void successor.close())
    expect(await run(['send', 'hello'], { env })).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('has stopped'),
    })
    expect(heard).toBe('')
  },
)

describe('the server stops with one sentence', () => {
  test('for a taken port', async () => {
    const holder = createServer().listen(0, '127.0.0.1')
    await once(holder, 'listening')
    onTestFinished(() => void holder.close())
    const { port } = holder.address() as AddressInfo
    const { dataDir } = await newEmbedded()
    expect(await refusal(['--port', String(port), '--data-dir', dataDir])).toContain(`Port ${port} on`)
  })

  test('for a database that is unreachable, or whose URL is none', async () => {
    const address = `127.0.0.1:${await freePort()}/db`
    expect(await refusal(['--database-url', `postgres://u:hunter2@${address}`])).toContain(address)
    expect(await refusal(['--database-url', `u:hunter2@${address}`])).toContain('must look like postgres://')
  })

  test.skipIf(!hasPostgres)('for a database that does not exist', async () => {
    expect(await refusal(['--database-url', `${(await newPostgres()).url}_not`])).toContain('create it')
  })

  test('for a split role on the embedded database', async () => {
    expect(await refusal(['--role', 'gateway'])).toContain('needs --database-url')
  })

  test('for a short token, here from .env beside the config', async () => {
    const cwd = scratchFolder()
    mkdirSync(join(cwd, 'etc'))
    writeFileSync(join(cwd, 'etc/c.yaml'), 'providers: {d: {type: demo}}\nagents: {a: {model: d/m}}')
    writeFileSync(join(cwd, 'etc/.env'), 'TURNKEEP_TOKEN=hunter2')
    expect(await refusal(['--config', 'etc/c.yaml'], { cwd })).toContain('TURNKEEP_TOKEN must be 16 or more')
  })

  test('for a variable that the working folder’s .env spells otherwise', async () => {
    const cwd = scratchFolder()
    writeFileSync(join(cwd, 'turnkeep.yaml'), 'agents:\n  a:\n    model: ${MY_MODEL}')
    writeFileSync(join(cwd, '.env'), '\ufeffMY_MODLE=hunter2\r\n')
    expect(await refusal([], { cwd })).toBe(
      'turnkeep.yaml:3: agents.a.model: MY_MODEL is not set in the environment or in .env. Did you mean MY_MODLE?\n',
    )
  })
})

test('it stops when the shell that npx put before it dies of a signal', async () => {
  const serve = [process.execPath, BIN, 'serve', '--port', '0', '--data-dir', (await newEmbedded()).dataDir]
  const shell = spawn('sh', ['-c', '"$@"; exit', 'sh', ...serve], {
    cwd: scratchFolder(),
    env: { PATH: process.env.PATH, npm_lifecycle_script: "'turnkeep'" },
  })
  let logs = ''
  shell.stdout.on('data', (text) => {
    logs += text
  })
  await until('it is ready', () => logs.includes('"Ready"'))
  onTestFinished(() => {
    if (!logs.includes('"Stopped"')) process.kill(JSON.parse(logs.split('\n')[0]).pid, 'SIGKILL')
  })
  shell.kill('SIGTERM')
  await once(shell, 'close')
  expect(logs).toContain('"Stopped"')
})
