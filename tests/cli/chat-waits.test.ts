import { describe, expect, test } from 'vitest'
import { approvalOf, decide, plan } from '../rig/plans.ts'
import { runTurnkeep } from '../rig/processes.ts'
import { until } from '../rig/until.ts'
import { useAskingNode } from './asking-node.ts'
import { hasTerminal, run, runInTerminal } from './run.ts'

const { rig, service, env, refund, question, pendingFor } = await useAskingNode()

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
