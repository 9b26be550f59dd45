import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createClient } from '@turnkeep/client'
import { afterAll, describe, expect, test } from 'vitest'
import { SERVER_TOKEN } from '../rig/api.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { runTurnkeep } from '../rig/processes.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { hasTerminal, run, runInTerminal } from './run.ts'

const service = await startToolServer()
afterAll(service.close)
const rig = useNode(eitherDatabase, {
  agents: { helper: { tools: { allow: ['note', 'ask_user'], ask: ['refund', 'peek'] } } },
  tools: {
    refund: service.tool('refund'),
    note: service.tool('note'),
    peek: service.tool('peek', { effect: 'read' }),
  },
})
const env = (token = SERVER_TOKEN) => ({ TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: token })
const turnkeep = (...args: string[]) => run(args, { env: env() })
const json = async (...args: string[]) =>
  JSON.parse((await turnkeep(...args, '--json')).stdout.split('\n')[0])
const refund = (order: string = randomUUID()) => plan(rig.model, [['refund', { order }]])
const question = () =>
  plan(rig.model, [['ask_user', { question: 'Which colour?', options: ['red', 'blue'] }]])
const pendingFor = (order: string) =>
  until('the approval is there', async () =>
    (await rig.api.ok('GET', '/approvals?status=pending')).items.find(({ input }) => input.order === order),
  )

describe('an operator’s commands', () => {
  test('show arguments whole and visibly, approve always, and revoke the grant', async () => {
    const order = `é  ${'long '.repeat(40)}\x1b[2J\x9b\u202e\u200b\u00a0\ufe0f\u3164\u{e0041}\n`
    const receipt = await rig.api.send(refund(order))
    const { id } = await approvalOf(rig.api, receipt)
    const { stdout } = await turnkeep('approvals', '--conversation', receipt.conversationId)
    expect(JSON.parse(stdout.slice(stdout.indexOf('{')))).toEqual({ order })
    expect(stdout).toContain('whenever these arguments are the same')
    expect(stdout).toMatch(/^[\x20-\x7e\né]*$/)
    expect(await json('approvals', 'show', id)).toMatchObject({ input: { order } })

    expect((await turnkeep('approvals', 'approve', id, '--always')).stdout).toContain('approved by')
    expect(await ended(rig.api, receipt)).toMatchObject({ reply: 'done' })
    expect(await turnkeep('approvals', 'deny', id)).toMatchObject({
      code: 5,
      stderr: expect.stringContaining('already approved'),
    })
    const grants = (await turnkeep('grants')).stdout
    expect(JSON.parse(grants.slice(grants.indexOf('{')))).toEqual({ order })
    await turnkeep('grants', 'revoke', grants.split('\n')[1].slice(0, 36))
    expect((await turnkeep('audit')).stdout).toMatch(/grant.revoked.*grant.created/s)
  })

  test('find an unknown action, close its alert and resolve it', async () => {
    service.script('lost', (request) => request.answer('', 502))
    await rig.api.ask(plan(rig.model, [['note', { order: 'lost' }]]))
    const alert = await json('alerts')
    expect((await turnkeep('actions', '--status', 'unknown')).stdout).toMatch(
      new RegExp(`${alert.target} .* note {"order":"lost"}`),
    )
    await turnkeep('alerts', 'close', alert.id)
    expect((await turnkeep('alerts', '--closed')).stdout).toContain(alert.detail)
    expect(await json('actions', 'resolve', alert.target, 'failed', '--note', 'Checked.')).toMatchObject({
      status: 'failed',
      resolution: { note: 'Checked.' },
    })
  })

  test('do not take a misspelt subcommand for a list', async () => {
    expect(await turnkeep('approvals', 'aprove', 'x')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("unknown command 'aprove'"),
    })
  })

  test('show an agent’s tools, and pause and resume it', async () => {
    expect(await json('agents', 'pause', 'helper', '--reason', 'Wrong prices')).toMatchObject({
      paused: true,
    })
    const { stdout } = await turnkeep('agents', 'show', 'helper')
    expect(await json('agents', 'resume', 'helper')).toMatchObject({ paused: false })
    expect(stdout).toMatch(/paused by .*: Wrong prices\n.*^peek +ask +read /ms)
  })

  test('explain the policy', async () => {
    expect((await turnkeep('policy', 'explain', 'refund', '{"order":"1"}')).stdout).toMatch(
      /^ask: .*\nApprovers: admin, operator\n$/,
    )
    expect(await turnkeep('policy', 'explain', 'refund', '{order:1}')).toMatchObject({ code: 2 })
  })
})

describe('send', () => {
  test('says that an approval is needed or is in the way, and waits for the decision', async () => {
    const sending = runTurnkeep(['send', '--thread', 'parked', refund('sent')], { env: env() })
    const { id } = await pendingFor('sent')
    await until('it says so', () => sending.output.stderr.includes(`approvals approve ${id}`))
    expect(await turnkeep('send', '--thread', 'parked', '--timeout', '10ms', 'next')).toMatchObject({
      code: 8,
      stderr: expect.stringMatching(/^Queued behind .* waits for its approval/),
    })
    await turnkeep('approvals', 'deny', id, '--reason', 'Too old.')
    expect(await sending.exited).toBe(0)
    expect(sending.output.stdout).toMatch(/^Denied.*Too old\.\n$/)
  })

  test('prints a question and leaves, and the next message answers it', async () => {
    const asked = await turnkeep('send', question())
    expect(asked).toMatchObject({ code: 9, stdout: 'Which colour?\n  1. red\n  2. blue\n' })
    const [, id] = asked.stderr.match(/--conversation (\S+)/)
    expect(await turnkeep('send', '--conversation', id, 'green')).toEqual({
      code: 0,
      stdout: 'green\n',
      stderr: '',
    })
  })

  test('attaches files, or sends nothing if one is missing', async () => {
    const file = join(scratchFolder(), 'Résumé 1.CSV')
    writeFileSync(file, 'a,b\n')
    const { conversationId } = await json('send', '--attach', file, '--attach', file)
    const attached = { name: 'Résumé 1.CSV', mediaType: 'text/csv', bytes: 4 }
    expect((await rig.api.ok('GET', `/conversations/${conversationId}/artifacts`)).items).toMatchObject([
      attached,
      attached,
    ])
    expect(await turnkeep('send', 'x', '--attach', 'gone.txt')).toMatchObject({
      code: 2,
      stderr: 'Cannot attach gone.txt: there is no such file or folder.\n',
    })
  })
})

test('the client’s outcome returns at an approval with what it needs, or waits on if told to', async () => {
  const client = createClient({ url: rig.api.url, token: SERVER_TOKEN })
  const { turnId } = await rig.api.send(refund('client'))
  expect(await client.outcome(turnId)).toMatchObject({
    status: 'waiting',
    needs: { kind: 'approval', approval: { input: { order: 'client' } } },
  })
  const keepWaiting = async ({ approval }) => (await decide(rig.api, approval, 'approve')).status === 200
  expect(await client.outcome(turnId, { keepWaiting })).toMatchObject({ reply: 'done', needs: null })
})

test('a piped chat’s line answers a question, and never decides an approval', async () => {
  const chat = runTurnkeep(['chat', '--new'], { env: env() })
  chat.child.stdin.end(`${question()}\nteal\n${refund('piped')}\nonce\n${question()}\n`)
  await until('it says what waits', () => chat.output.stderr.includes('approvals approve'))
  await decide(rig.api, await pendingFor('piped'), 'deny')
  expect(await chat.exited).toBe(9)
  expect(chat.output.stdout).toMatch(/blue\nteal\nDenied.*\nre: once\nWhich colour/)
})

test('a piped command leaves a question open for the next line', async () => {
  const chat = await run(['chat', '--new'], { env: env(), stdin: `${question()}\n/status\n/tmp\n` })
  expect(chat).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/has asked someone a question.*\/tmp/s),
  })
})

describe.skipIf(!hasTerminal && !process.env.CI)('a chat on a terminal', () => {
  async function open(flags = ['--new'], token?: string) {
    const terminal = runInTerminal(['chat', ...flags], { env: env(token) })
    await terminal.sees('Ctrl-D leaves.')
    return terminal
  }

  test('takes no earlier text as a decision, and keeps it as a message', async () => {
    const held = rig.model.hold('early')
    const chat = await open()
    chat.type('early\r')
    const call = await held.next()
    chat.type('once\r')
    rig.model.script('early', (next) => next.reply(next.results.join()))
    call.callTools(['refund', { order: 'early' }])
    await chat.sees('Approval needed: refund', '"order": "early"', 'decide> ')
    chat.type('y\r')
    await chat.sees('Type "once"', 'decide> ')
    chat.type('deny Not today\r')
    await chat.sees(
      'Denied by you: Not today',
      '· refund: denied',
      'Their reason: Not today',
      'helper> re: once',
    )
    expect(service.requestsFor('early')).toEqual([])
  })

  test('asks about each of two calls that were pending when it resumed, and can be left meanwhile', async () => {
    const receipt = await rig.api.send(
      plan(rig.model, [
        ['peek', { order: 'p' }],
        ['peek', { order: 'p2' }],
      ]),
    )
    await approvalOf(rig.api, receipt)
    const left = await open(['--conversation', receipt.conversationId])
    await left.sees('decide> ')
    left.type('\x04')
    expect(await left.exited).toBe(0)

    const chat = await open(['--conversation', receipt.conversationId])
    await chat.sees('Approval needed', 'decide> ')
    chat.type('once\r')
    await chat.sees('Approved by you.', 'Approval needed', 'decide> ')
    chat.type('always\r')
    await chat.sees('· peek: succeeded', 'helper> done\ndone', 'you> ')
    expect(chat.screen().match(/Approval needed/g)).toHaveLength(2)
    expect((await rig.api.ok('GET', '/grants')).items).toMatchObject([{ tool: 'peek' }])
  })

  test('drops its prompt and the half line when someone else decides, and cancels on Ctrl-C', async () => {
    const chat = await open()
    chat.type(`${plan(rig.model, [['refund', { order: 'first' }]], [['refund', { order: 'second' }]])}\r`)
    await chat.sees('decide> ')
    chat.type('once')
    await chat.sees('once')
    await decide(await rig.api.as('operator', { name: 'olga' }), await pendingFor('first'), 'approve')
    await chat.sees('Approved by olga.', '"order": "second"', 'decide> ')
    chat.type('\r')
    await chat.sees('Type "once"', 'decide> ')
    chat.type('\x03')
    await chat.sees('Cancelled.', 'you> ')
    expect(service.requestsFor('second')).toEqual([])
  })

  test('tells someone who is no approver who decides, and queues what they write', async () => {
    const chat = await open(['--new'], (await rig.api.as('user', { user: 'ada' })).token)
    chat.type(`${refund('hers')}\r`)
    await chat.sees('For admin or operator to decide', 'you> ')
    chat.type('once\r')
    await chat.sees('Your message is queued', 'you> ')
    await decide(rig.api, await pendingFor('hers'), 'approve')
    await chat.sees('Approved by', 'helper> done', 'helper> re: once', 'you> ')
    expect(chat.screen()).not.toContain('decide> ')
  })

  test('passes commands to the gateway at every prompt', async () => {
    const chat = runInTerminal(['chat', '--new'], { env: env() })
    const say = async (line: string, ...texts: string[]) => {
      chat.type(`${line}\r`)
      await chat.sees(...texts)
    }
    await chat.sees('you> ')
    await say('/help', '/compact: ', '/quit', 'you> ')
    await say(refund(), 'decide> ')
    await say('/status', 'needs approval', 'decide> ')
    await say('/stop', 'Stopped.', 'you> ')
    await say(question(), 'answer> ')
    await say('/usage', 'This conversation: ', 'answer> ')
    await say('/new', 'Starting afresh. That cancelled 1 turn.', 'you> ')
  })

  test('takes the answer to a question, by its number too', async () => {
    const chat = await open()
    chat.type(`${question()}\r`)
    await chat.sees('helper> Which colour?', '2. blue', 'answer> ')
    chat.type('2\r')
    await chat.sees('helper> blue', 'you> ')
  })
})
