import { describe, expect, onTestFinished, test } from 'vitest'
import { createPastes } from '../../cli/src/chat/pastes.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newDatabase } from '../rig/databases.ts'
import { startInProcess, useNode } from '../rig/in-process.ts'
import { freePort } from '../rig/ports.ts'
import { hasTerminal, run, runInTerminal } from './run.ts'

const kind = hasPostgres ? 'postgres' : 'embedded'
const rig = useNode(kind, { agents: { helper: {}, other: {} } })
const env = () => ({ TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: SERVER_TOKEN })
const history = (text: string) =>
  rig.model
    .callsWith(text)[0]
    .body.messages.slice(1)
    .map(({ content }) => content)

test('a piped chat answers each line, and goes on where it left off', async () => {
  const chat = (stdin: string, ...flags: string[]) =>
    run(['chat', '--agent', 'other', ...flags], { env: env(), stdin })
  expect(await chat('a\r\n\nb')).toEqual({ code: 0, stdout: 're: a\nre: b\n', stderr: '' })
  await chat('c\n')
  expect(history('c')).toEqual(['a', 're: a', 'b', 're: b', 'c'])
  rig.model.script('bad', (call) => call.refuse(400))
  expect(await chat('d\nbad\n', '--new')).toMatchObject({
    code: 6,
    stderr: expect.stringContaining('Failed'),
  })
  expect(history('d')).toEqual(['d'])
})

test('a paste is whole wherever the terminal cuts it', () => {
  const input = 'see \x1b[200~a\r\rb\x1b[201~!'
  for (let cut = 0; cut < input.length; cut++) {
    const pastes = createPastes()
    const keys = pastes.keys(input.slice(0, cut)) + pastes.keys(input.slice(cut))
    expect([keys, pastes.expand(keys)]).toEqual(['see [paste 1: 3 lines]!', 'see a\n\nb!'])
  }
})

describe.skipIf(!hasTerminal && !process.env.CI)('a chat on a terminal', () => {
  async function open(flags: string[], more = {}) {
    const terminal = runInTerminal(['chat', ...flags], { env: { ...env(), ...more } })
    await terminal.sees('Ctrl-D leaves.')
    return terminal
  }

  test('streams a reply once, disarms its control sequences, and shows it again next time', async () => {
    const held = rig.model.hold('stream')
    const chat = await open([])
    chat.type('stream\r')
    const call = await held.next()
    call.say('first \x1b')
    await chat.sees('helper> first')
    call.reply(']0;title\x07\x9b2J last')
    await chat.sees('␛]0;title2J last\n\n', 'you> ')
    chat.type('\x04')
    expect(await chat.exited).toBe(0)
    expect(chat.screen().match(/first/g)).toHaveLength(1)
    for (const control of ['\x1b]', '\x07', '\x9b']) expect(chat.raw()).not.toContain(control)

    const again = await open([])
    await again.sees('you> stream', 'helper> first', 'you> ')
    again.type('/new\r')
    await again.sees('helper> Starting afresh.', 'you> ')
    again.type('anew\r')
    await again.sees('re: anew')
    expect(history('anew')).toEqual(['anew'])
  })

  test('sends a paste as one message, and keeps what is typed during a reply', async () => {
    const held = rig.model.hold('see one\n\ttwo')
    const chat = await open(['--new'])
    chat.type('see \x1b[200~one\r\ttwo\r\x1b[201~\r')
    const call = await held.next()
    chat.type('ahead\r')
    call.reply('seen')
    await chat.sees('helper> seen', 'you> ', 'ahead', 'helper> re: ahead')
  })

  test('cancels the running turn on Ctrl-C, and leaves on another at the prompt', async () => {
    const held = rig.model.hold('long')
    const chat = await open(['--thread', 'cancel'])
    chat.type('long\r')
    const call = await held.next()
    call.say('on and on')
    await chat.sees('on and on')
    chat.type('\x03')
    await call.closed
    await chat.sees('Cancelled.', 'you> ')
    chat.type('\x03')
    expect(await chat.exited).toBe(0)
  })

  test('survives a restart of the server in mid-reply', async () => {
    const [database, port] = [await newDatabase(kind), await freePort()]
    const start = () => startInProcess(database, configFor(rig.model), 'all', port)
    const first = await start()
    onTestFinished(first.stop)
    const held = rig.model.hold('restart')
    const chat = await open([], { TURNKEEP_URL: first.url })
    chat.type('restart\r')
    ;(await held.next()).say('lost words')
    await chat.sees('lost words')
    await first.stop()
    await chat.sees('Reconnecting')
    onTestFinished((await start()).stop)
    ;(await held.next()).reply('whole reply')
    await chat.sees('Reconnected.', 'helper> whole reply', 'you> ')
  })

  test('ends when its token is revoked', async () => {
    const user = await rig.api.as('user', { user: 'ada' })
    const chat = await open([], { TURNKEEP_TOKEN: user.token })
    chat.type('mine\r')
    await chat.sees('re: mine', 'you> ')
    await rig.api.ok('DELETE', `/tokens/${user.id}`)
    expect(await chat.exited).toBe(4)
  })
})
