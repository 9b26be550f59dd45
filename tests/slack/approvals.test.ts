import { afterAll, describe, expect, test } from 'vitest'
import { buttonsOf, type SlackMessage, textsOf } from '../rig/slack-workspace.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { ownSlack, shows, useSlack } from './rig.ts'

const tools = await startToolServer()
afterAll(tools.close)
const parts = {
  tools: { refund: tools.tool('refund') },
  agents: { helper: { tools: { ask: ['refund'] } } },
}

const labelsOf = (card: SlackMessage) => buttonsOf(card.blocks).map(({ text }) => text.text)
const argumentsOn = ({ blocks = [] }: SlackMessage) =>
  JSON.parse(textsOf(blocks.filter(({ type }) => type === 'rich_text')).join(''))
const cardIn = (slack, where) =>
  until('a card is posted', () => slack.postsIn(where).find(({ blocks }) => blocks))

async function request({ slack, model }, input: { order: string; note?: string }) {
  model.script(input.order, (call) =>
    call.results.length > 0 ? call.reply('Settled.') : call.callTools(['refund', input]),
  )
  const question = await slack.mention(input.order)
  return { question, card: await cardIn(slack, question) }
}

describe.for([
  ['Socket Mode', {}],
  ['the Events API', { mode: 'events' }],
] as const)('a card, by %s', ([name, mode]) => {
  const { slack, rig } = useSlack({ ...mode, operators: { users: ['UBOSS'] } }, () => parts)

  test('refuses someone who is no approver, and runs the call once for one who is', async () => {
    const { question, card } = await request({ slack, ...rig }, { order: name })
    const pending = structuredClone(card)
    await slack.press(card, 'Approve', 'UANN')
    expect(await until('the presser is told', () => slack.ephemerals[0])).toMatchObject({
      user: 'UANN',
      thread_ts: question.ts,
      text: 'This approval is for admin or operator to decide.',
    })
    expect((await rig.api.ok('GET', '/approvals?status=pending')).items).toHaveLength(1)

    await slack.press(pending, 'Approve', 'UBOSS')
    await slack.press(pending, 'Approve', 'UBOSS')
    await shows(slack, question, '[blocks] Approved by UBOSS: refund', 'Settled.')
    expect(labelsOf(card)).toEqual([])
    expect(tools.requestsFor(name)).toHaveLength(1)
  })
})

describe('a card', () => {
  const { slack, rig } = useSlack({ operators: { users: ['UBOSS'] } }, () => parts)

  test('shows long and tricky arguments exactly, and is updated when the API decides', async () => {
    const input = { order: 'tricky', note: `<!channel> *a* \`\`\` &amp; \u202e ${'🙂'.repeat(2500)}` }
    const { question, card } = await request({ slack, ...rig }, input)
    expect(argumentsOn(card)).toEqual(input)
    expect(textsOf(card.blocks).join('\0')).not.toMatch(/[\u202e\p{Cs}]/u)
    expect(labelsOf(card)).toEqual(['Approve', 'Approve always', 'Deny'])
    expect(textsOf(card.blocks).join()).toContain('whenever these arguments are the same')

    const [{ value: id }] = buttonsOf(card.blocks)
    await rig.api.ok('POST', `/approvals/${id}/decision`, { decision: 'deny' })
    await shows(slack, question, expect.stringMatching(/Denied by .*: refund/), 'Settled.')
    expect(argumentsOn(card)).toEqual(input)
    expect([labelsOf(card), slack.pings, tools.requestsFor('tricky')]).toEqual([[], [], []])
  })

  test('whose arguments do not fit can only be denied', async () => {
    const { question, card } = await request({ slack, ...rig }, { order: 'huge', note: 'x'.repeat(9000) })
    expect(labelsOf(card)).toEqual(['Deny'])
    expect(textsOf(card.blocks).join()).toContain('turnkeep approvals show')
    await slack.press(card, 'Deny', 'UBOSS')
    await shows(slack, question, '[blocks] Denied by UBOSS: refund', 'Settled.')
  })
})

test('a user group gets cards as DMs, and a member’s press after a restart updates them all', async (context) => {
  const settings = { operators: { groups: ['SLEADS'] }, approvals: { dm: true, channel: 'CAPPROVALS' } }
  const { slack, model, join } = await ownSlack(context, settings, parts)
  slack.groups.SLEADS = ['ULEAD']
  const first = await join()
  const { question, card } = await request({ slack, model }, { order: 'restart' })
  const cards = [card, await cardIn(slack, 'DULEAD'), await cardIn(slack, 'CAPPROVALS')]
  await first.stop()
  await until('the socket is closed', () => slack.sockets.length === 0)

  await join()
  await slack.press(cards[1], 'Approve', 'ULEAD')
  await shows(slack, question, '[blocks] Approved by ULEAD: refund', 'Settled.')
  await until('no card has buttons', () => cards.flatMap(labelsOf).length === 0)
  expect(tools.requestsFor('restart')).toHaveLength(1)
})

test('a user group admits its members’ DMs, and a stranger gets a pairing code', async (context) => {
  const { slack, model, join } = await ownSlack(context, { allow: { groups: ['SSTAFF'] } })
  slack.groups.SSTAFF = ['UANN']
  await join()
  await slack.say('let me in', { user: 'UEVE', channel: 'DUEVE' })
  await slack.say('hello', { channel: 'DUANN' })
  await shows(slack, 'DUANN', 're: hello')
  await shows(slack, 'DUEVE', expect.stringContaining('code'))
  expect(model.calls).toHaveLength(1)
})
