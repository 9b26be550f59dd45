import { execFile } from 'node:child_process'
import { chownSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { scratchFolder } from '../rig/databases.ts'
import { unprivileged } from '../rig/postgres.ts'
import { needSandbox, openSources } from './sources.ts'

const MIB = 2 ** 20
const SMALL = { memoryBytes: 64 * MIB, processes: 16, fileBytes: 2 * MIB, tmpBytes: 3 * MIB }
const note = (limit: string) =>
  expect.stringContaining(`limit can cause this error: a command may use ${limit}`)
const killedFor = (limit: string) => expect.stringContaining(`killed, because it used more than ${limit}`)

/** `dd` holds its whole block in memory while the reader sleeps. */
const holding = (mebibytes: number) => `dd if=/dev/zero bs=${mebibytes}M count=1 status=none | sleep 20`
const SPIN = 'timeout 20 sh -c "while :; do :; done"'

/** Each command is bounded, so it also ends where a limit fails to hold. */
const CASES: [command: string, settings: object, expected: unknown][] = [
  ['dd if=/dev/zero of=/dev/null bs=100M count=1', {}, note('64 MiB of memory')],
  [`for i in 1 2 3; do ${holding(30)} & done; wait`, {}, killedFor('64 MiB of memory')],
  ['for i in $(seq 40); do sleep 20 & done; wait', {}, killedFor('16 processes')],
  [`${SPIN} & ${SPIN} & ${SPIN}; wait`, { cpuTime: '0.3s' }, killedFor('0.3 s of CPU time')],
  ['head -c 3M /dev/zero > big', {}, note('2 MiB for one file')],
  ['for i in 1 2; do head -c 2M /dev/zero > /tmp/$i; done', {}, note('3 MiB in each of /tmp')],
  [
    'for i in 1 2; do head -c 2M /dev/zero > /dev/shm/$i; done',
    {},
    note('3 MiB in each of /tmp and /dev/shm'),
  ],
  ['for d in / /dev /dev/shm /tmp; do touch $d/x 2>/dev/null && echo $d; done', {}, '/dev/shm\n/tmp\n'],
  ['ulimit -f unlimited 2>/dev/null || unshare -Urm true 2>/dev/null || echo neither', {}, 'neither\n'],
]

describe('the limits of a command', () => {
  beforeEach(needSandbox)

  test.for(CASES)('hold for: %s', async ([command, settings, expected]) => {
    const { sh } = await openSources(scratchFolder(), { builtin: { shell: { ...SMALL, ...settings } } })
    expect((await sh(command)).text).toEqual(expected)
  })

  // The kernel treats root differently, so a run as root tries another user too.
  test('hold for a user who is not root', async () => {
    const user = unprivileged()
    const folder = mkdtempSync(join(tmpdir(), 'turnkeep-shell-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    if (user.uid !== undefined) chownSync(folder, user.uid, user.gid)
    const script = `const { openSources } = await import(${JSON.stringify(join(import.meta.dirname, 'sources.ts'))})
      const { folder, user, small, cases } = JSON.parse(process.argv[1])
      process.chdir(folder)
      if (user.uid) [process.setgroups([]), process.setgid(user.gid), process.setuid(user.uid)]
      const texts = []
      for (const [command, settings] of cases)
        texts.push((await (await openSources(folder, { builtin: { shell: { ...small, ...settings } } })).sh(command)).text)
      console.log(JSON.stringify(texts))`
    const given = JSON.stringify({ folder, user, small: SMALL, cases: CASES })
    const args = ['--import=tsx', '--input-type=module', '-e', script, given]
    const { stdout } = await promisify(execFile)(process.execPath, args, {
      env: { ...process.env, HOME: folder },
    })
    expect(JSON.parse(stdout)).toEqual(CASES.map(([, , expected]) => expected))
  })

  test('count memory that processes share only once', async () => {
    const { sh } = await openSources(scratchFolder(), { builtin: { shell: SMALL } })
    const command =
      'text=$(head -c 12M /dev/zero | tr "\\0" x); for i in 1 2 3 4 5 6; do (sleep 1; true) & done; wait'
    expect((await sh(command)).kind).toBe('ok')
  })

  test('leave no room in a folder that hides another', async () => {
    const { sh } = await openSources(scratchFolder(), {}, { privatePaths: ['/usr/share'] })
    expect((await sh('head -c 1M /dev/zero > /usr/share/x')).text).toContain('No space left')
  })

  test('make the outcome unknown if the command had a network', async () => {
    const { sh } = await openSources(scratchFolder(), {
      builtin: { shell: { cpuTime: '0.1s', network: true } },
    })
    expect(await sh(SPIN)).toMatchObject({ kind: 'broke', text: killedFor('0.1 s of CPU time') })
  })

  test('let Node run by default', async () => {
    const { sh } = await openSources(scratchFolder(), {
      builtin: { shell: { readOnly: [dirname(process.execPath)] } },
    })
    const script = 'Buffer.alloc(3e8, 1).length + new WebAssembly.Memory({ initial: 1 }).buffer.byteLength'
    expect(await sh(`${process.execPath} -p '${script}'`)).toEqual({ kind: 'ok', text: '300065536\n' })
  })
})
