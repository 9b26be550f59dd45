import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { loadConfig } from '../../cli/src/config/load.ts'
import { publishAddress } from '../../cli/src/serve/address.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { hasPostgres, scratchFolder } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { freePort } from '../rig/ports.ts'
import { runTurnkeep } from '../rig/processes.ts'
import { run } from './run.ts'

const rig = useNode(hasPostgres ? 'postgres' : 'embedded', {
  agents: { helper: { contextWindow: 400_000 }, other: {} },
})
const env = () => ({ TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: SERVER_TOKEN })
const turnkeep = (args: string[], stdin?: string | Buffer) => run(args, { env: env(), stdin })

describe('send', () => {
  test('prints the reply and nothing else, though its standard input stays open', async () => {
    expect(await turnkeep(['send', 'two', 'words'])).toEqual({
      code: 0,
      stdout: 're: two words\n',
      stderr: '',
    })
  })

  test('reads standard input alone, or in place of a dash', async () => {
    const large = 'é🙂\n'.repeat(30_000)
    expect((await turnkeep(['send'], large)).stdout).toBe(`re: ${large}`)
    const utf16 = Buffer.from('\ufeffdiff\r\n', 'utf16le')
    expect((await turnkeep(['send', 'review', '-'], utf16)).stdout).toBe('re: review\n\ndiff\n')
  })

  test('sends once for one --id, and keeps the exact reply in --json', async () => {
    rig.model.script('exact', (call) => call.reply('a\x1b[2J\x9bb'))
    const [plain, json] = [
      await turnkeep(['send', '--id=1', 'exact']),
      await turnkeep(['send', '--id=1', '--json', 'exact']),
    ]
    expect(plain.stdout).toBe('a␛[2Jb\n')
    expect(json.stdout).not.toContain('\x9b')
    expect(JSON.parse(json.stdout)).toMatchObject({ status: 'completed', reply: 'a\x1b[2J\x9bb' })
    expect(rig.model.callsWith('exact')).toHaveLength(1)
  })

  test('has an exit code and one sentence for each way to fail', async () => {
    rig.model.script('fail', (call) => call.refuse(400))
    rig.model.hold('slow')
    const nowhere = `http://127.0.0.1:${await freePort()}`
    const results = await Promise.all([
      turnkeep(['send'], ' \n'),
      turnkeep(['send', '--url', 'localhost', 'x']),
      turnkeep(['send', '--url', nowhere, 'x']),
      run(['send', 'x'], { env: { ...env(), TURNKEEP_TOKEN: 'wrong' } }),
      run(['send', 'x'], { env: { ...env(), TURNKEEP_AGENT: 'helpr' } }),
      turnkeep(['send', 'fail']),
      turnkeep(['send', '--timeout', '100ms', 'slow']),
    ])
    expect(results.map(({ code }) => code)).toEqual([2, 2, 3, 4, 5, 6, 8])
    for (const result of results)
      expect(result).toMatchObject({ stdout: '', stderr: expect.stringMatching(/^.+\n$/) })
  })

  test('cancels its turn on Ctrl-C, and says when someone else has', async () => {
    const held = rig.model.hold('stop')
    const mine = runTurnkeep(['send', 'stop'], { env: env() })
    const call = await held.next()
    expect(await mine.end('SIGINT')).toBe(130)
    await call.closed

    const theirs = turnkeep(['send', '--thread', 'shared', 'stop'])
    await held.next()
    rig.model.script('stop', (next) => next.reply())
    await rig.api.ask('never mind', { thread: 'shared', mode: 'interrupt' })
    expect((await theirs).code).toBe(7)
  })
})

test('the data folder’s token goes to its own server and to no other', async () => {
  const cwd = scratchFolder()
  mkdirSync(join(cwd, '.turnkeep'))
  writeFileSync(join(cwd, '.turnkeep/token'), SERVER_TOKEN)
  const withdraw = publishAddress(join(cwd, '.turnkeep'), rig.api.url)
  expect((await run(['send', 'near'], { cwd, env: { TURNKEEP_URL: `${rig.api.url}/` } })).code).toBe(0)

  // The server would take the token, so only a command that keeps it back is refused.
  withdraw()
  expect(await run(['send', 'late'], { cwd })).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('has stopped'),
  })
  writeFileSync(join(cwd, '.turnkeep/url'), `http://127.0.0.1:${await freePort()}`)
  const refused = await run(['send', 'far'], { cwd, env: { TURNKEEP_URL: rig.api.url } })
  expect(refused).toMatchObject({ code: 4, stderr: expect.stringContaining('is sent only to') })
})

test('a token is created, listed and revoked', async () => {
  const made = await turnkeep(['tokens', 'create', 'shop', '--role', 'app', '--expires', '1d'])
  const asShop = { env: { ...env(), TURNKEEP_TOKEN: made.stdout } }
  expect((await run(['send', 'x'], asShop)).code).toBe(0)
  const { stdout } = await turnkeep(['tokens', 'list'])
  expect(stdout).toMatch(/^ID +NAME +ROLE.*\n\S+ +shop +app .* until /)
  expect((await turnkeep(['tokens', 'revoke', stdout.split('\n')[1].slice(0, 36)])).code).toBe(0)
  expect(await run(['send', 'x'], asShop)).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('revoked'),
  })
})

test('a conversation is titled, listed, shown and archived', async () => {
  const { conversationId: id } = await rig.api.ask('hello', { agent: 'other' })
  await turnkeep(['conversations', 'title', id, 'My\x1b[2J', 'title'])
  const list = (...flags: string[]) => turnkeep(['conversations', 'list', '--agent', 'other', ...flags])
  expect((await list()).stdout).toMatch(new RegExp(`\n${id} +other .* My␛\\[2J title\n$`))
  expect((await turnkeep(['conversations', 'show', id])).stdout).toMatch(/> hello\n\nother> re: hello\n\n$/)
  await turnkeep(['conversations', 'archive', id])
  expect(JSON.parse((await list('--archived', '--json')).stdout)).toMatchObject({ id, archived: true })
})

test('init writes a config that loads, and replaces one only when told to', async () => {
  const cwd = scratchFolder()
  const file = join(cwd, 'turnkeep.yaml')
  expect((await run(['init'], { cwd })).code).toBe(0)
  expect((await loadConfig(file, {})).config.agents.helper.model).toBe('local/qwen3')
  writeFileSync(file, 'mine')
  expect(await run(['init'], { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') })
  expect(readFileSync(file, 'utf8')).toBe('mine')
  await run(['init', '--force', '--model', 'a/b: #${c}'], { cwd })
  expect((await loadConfig(file, {})).config.agents.helper.model).toBe('local/a/b: #${c}')
})

test('--help loads no package but the parser of flags', async () => {
  const { stdout, stderr } = await run(['--help'], { env: { NODE_DEBUG: 'esm' } })
  expect(stdout).toContain('conversations')
  expect(new Set(stderr.match(/(?<=node_modules\/)[\w@-]+(?=\/)/g))).toEqual(new Set(['commander']))
})
