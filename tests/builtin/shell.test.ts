import { spawn } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { scratchFolder } from '../rig/databases.ts'
import { until } from '../rig/until.ts'
import { needSandbox, openSources, put } from './sources.ts'

const open = (shell = {}, folder = scratchFolder(), origin = {}) =>
  openSources(folder, { builtin: { shell } }, origin)

/** Sleepers that can be told from all others by their argument. */
function sleepers() {
  const seconds = `100.${randomInt(1e9)}`
  const isOne = (pid: string) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`
    } catch {
      return false
    }
  }
  const reach = (count: number) =>
    until(
      `${count} sleep`,
      () => fs.readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && isOne(pid)).length === count,
    )
  return { sleep: `sleep ${seconds}`, reach }
}

describe('the shell', () => {
  beforeEach(needSandbox)

  test('works in the folder of the file tools, and tells how a command ended', async () => {
    const { sh, call, alerts } = await open()
    expect(alerts.get('builtin.shell')).toBeNull()
    expect(await sh('pwd; cat; echo "it\'s" > a; echo oops >&2')).toEqual({
      kind: 'ok',
      text: '/workspace\noops\n',
    })
    expect((await call('file_read', { path: 'a' })).text).toBe("it's\n")
    expect(await sh('echo no; exit 3')).toMatchObject({
      kind: 'error',
      text: 'The command ended with exit code 3.\nno',
    })
    expect((await sh('ls', { agent: 'other' })).text).toContain('printed nothing')
    expect((await sh('a\0b')).kind).toBe('refused')
  })

  test('has only the environment that the config gives, and no way to write to the system', async () => {
    vi.stubEnv('HOST_ONLY', 'private')
    onTestFinished(() => void vi.unstubAllEnvs())
    const { sh, folder } = await open({ env: { GREETING: 'hello' } })
    const { text } = await sh('env; cat /proc/1/environ')
    expect(text).toContain('GREETING=hello')
    expect(text).not.toContain('HOST_ONLY')
    expect((await sh(`test -e ${folder}`)).kind).toBe('error')
    expect((await sh('for d in / /usr /etc /tmp .; do test -w $d && echo $d; done')).text).toBe('/tmp\n.\n')
    expect((await sh('grep CapEff /proc/self/status')).text).toMatch(/\s0+\n$/)
  })

  test('sees no home, config or data inside a folder that it may read', async () => {
    const opt = scratchFolder()
    for (const path of ['app/notes', 'home/key', 'data/token', 'elsewhere.yaml'])
      put(join(opt, path), 'private')
    put(join(opt, 'tool'), 'public')
    vi.stubEnv('HOME', join(opt, 'home'))
    onTestFinished(() => void vi.unstubAllEnvs())
    const privatePaths = ['data', 'elsewhere.yaml', '.env'].map((name) => join(opt, name))
    const { sh, call } = await open({ readOnly: [opt] }, join(opt, 'app'), { privatePaths })
    put(join(opt, '.env'), 'private')
    await call('file_write', { path: 'a', content: 'private' }, { agent: 'other' })
    expect((await sh(`grep -rhs -e private -e public ${opt}; true`)).text).toBe('public\n')
    await expect(open({ readOnly: [join(opt, 'data')] }, join(opt, 'app'), { privatePaths })).rejects.toThrow(
      'builtin.shell.readOnly',
    )
  })

  test('does not see data under /usr', async () => {
    const look = 'ls /usr/share | wc -l'
    expect((await (await open()).sh(look)).text).not.toBe('0\n')
    expect((await (await open({}, scratchFolder(), { privatePaths: ['/usr/share'] })).sh(look)).text).toBe(
      '0\n',
    )
  })

  test('has a network only when the config says so', async () => {
    const server = createServer((socket) => socket.end('reached')).listen(0, '127.0.0.1')
    await once(server, 'listening')
    onTestFinished(() => void server.close())
    const command = `cat < /dev/tcp/127.0.0.1/${server.address().port}`
    expect((await (await open()).sh(command)).text).toContain('Connection refused')
    expect((await (await open({ network: true })).sh(command)).text).toBe('reached')
  })

  test('keeps the start and the end of a flood', async () => {
    const { text } = await (await open()).sh('echo first; yes | head -c 20000000; echo last')
    expect(text).toMatch(/^first\n[y\n]+\[19737867 bytes are left out here\.\][y\n]+last\n$/)
  })

  test('refuses to run without a sandbox, and says what to do', async () => {
    const broken = put(join(scratchFolder(), 'bwrap'), '#!/bin/sh\necho "bwrap: no namespaces" >&2; exit 1')
    fs.chmodSync(broken, 0o755)
    for (const [bwrap, cause] of [
      ['./missing', 'not found'],
      [broken, 'no namespaces'],
    ]) {
      const { sh, own, alerts } = await open({ bwrap })
      const advice = expect.stringMatching(`${cause}.*install bubblewrap.*builtin.shell.sandbox`)
      expect(await sh('touch ran')).toMatchObject({ kind: 'refused', text: advice })
      expect(alerts.get('builtin.shell')).toEqual(advice)
      expect(fs.readdirSync(own())).toEqual([])
    }
    const { sh, own } = await open({ bwrap: './missing', sandbox: false })
    expect((await sh('pwd')).text).toBe(`${own()}\n`)
  })
})

describe.each([
  ['in the sandbox', true, 'setsid', 'error'],
  ['without a sandbox', false, 'nohup', 'broke'],
])('the processes of a command %s', (_, sandbox, detach, afterTimeout) => {
  if (sandbox) beforeEach(needSandbox)
  const tree = (sleep: string) => `trap '' TERM HUP; (${detach} ${sleep} &); ${sleep} & ${sleep}`

  test('end on a cancel', async () => {
    const [{ sleep, reach }, cancel] = [sleepers(), new AbortController()]
    const result = (await open({ sandbox })).sh(tree(sleep), { signal: cancel.signal })
    await reach(3)
    cancel.abort()
    expect(await result).toMatchObject({ kind: 'broke', text: 'The turn was cancelled.' })
    await reach(0)
  })

  test('end at the time-out', async () => {
    const { sleep, reach } = sleepers()
    const result = await (await open({ sandbox, timeout: '1s' })).sh(tree(sleep))
    expect(result).toMatchObject({ kind: afterTimeout, text: expect.stringContaining('killed after 1 s') })
    await reach(0)
  })

  test('end with the command', async () => {
    const { sleep, reach } = sleepers()
    const { sh, own } = await open({ sandbox })
    const result = sh(`${detach} ${sleep} & until test -e stop; do sleep 0.02; done`)
    await reach(1)
    put(own('stop'))
    expect((await result).kind).toBe('ok')
    await reach(0)
  })

  test('end when Turnkeep is killed', async () => {
    const { sleep, reach } = sleepers()
    const script = `const { openSources } = await import(${JSON.stringify(join(import.meta.dirname, 'sources.ts'))})
      const [folder, parts, command] = JSON.parse(process.argv[1])
      await (await openSources(folder, parts)).sh(command)`
    const given = JSON.stringify([scratchFolder(), { builtin: { shell: { sandbox } } }, tree(sleep)])
    const owner = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, given], {
      stdio: ['ignore', 'ignore', 'inherit'],
    })
    onTestFinished(() => void owner.kill('SIGKILL'))
    await reach(3)
    owner.kill('SIGKILL')
    await reach(0)
  })
})
