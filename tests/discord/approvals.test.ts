import { randomUUID } from 'node:crypto'
import { afterAll, expect, test } from 'vitest'
import { decide, plan } from '../rig/plans.ts'
import { startDiscord } from '../rig/strict-discord.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { deadLetter, useDiscord } from './rig.ts'

const [discord, tools] = [await startDiscord(), await startToolServer()]
afterAll(tools.close)
const [managers, desk] = [discord.role('managers'), discord.channel()]
const [ada, boss] = [discord.user('ada'), discord.user('boss', { roles: [managers] })]
const rig = useDiscord(
  discord,
  { approvals: { channel: desk, dm: true } },
  {
    tools: { orders_refund: tools.tool('orders_refund') },
    agents: {
      helper: {
        tools: { ask: [{ tool: 'orders_refund', approvers: ['admin', `group:discord:team/${managers}`] }] },
      },
    },
  },
)

/** Gives the approval's cards: in the thread, the approvals' channel and the manager's DM. */
async function ask(order: string = randomUUID()) {
  const message = plan(rig.model, [['orders_refund', { order }]])
  const { id: thread } = discord.mention(discord.channel(), ada, message)
  const card = await until('there is a card', () => discord.postsIn(thread)[0])
  const [id = ''] = card.content.match(/[\da-f-]{36}$/) ?? []
  const cardIn = (channel: string) =>
    until('the card is there too', () => discord.postsIn(channel).find(({ content }) => content.endsWith(id)))
  return { id, order, thread, cards: [card, await cardIn(desk), await cardIn(discord.dm(boss))] as const }
}

test('a press by someone without the role is refused, and one in a manager’s DM runs the call once', async () => {
  const { order, thread, cards } = await ask()
  const refused = discord.press(cards[0], ada, 'Approve')
  expect(await until('Ada is told', () => refused.answers[0])).toMatchObject({ isEphemeral: true })
  expect(tools.requestsFor(order)).toEqual([])

  const presses = [discord.press(cards[2], boss, 'Approve'), discord.press(cards[1], boss, 'Approve')]
  await until('all cards are closed', () => cards.every(({ components }) => components.length === 0))
  for (const { content } of cards)
    expect(content).toMatch(/^\*\*Approved:\*\* orders_refund\n.*Approved by boss/s)
  expect((await discord.texts(thread, 2))[1]).toBe('done')
  expect(tools.requestsFor(order)).toHaveLength(1)
  expect(presses.map(({ ack }) => ack.type)).toEqual([6, 6])
})

test('a decision through the API updates every card', async () => {
  const { id, order, cards } = await ask()
  await decide(rig.api, { id }, 'deny', { reason: 'Too much' })
  await until('all cards are closed', () => cards.every(({ components }) => components.length === 0))
  for (const { content } of cards) expect(content).toMatch(/^\*\*Denied:.*Too much/s)
  expect(tools.requestsFor(order)).toEqual([])
})

test('arguments show exactly, and cannot leave their block or hide a character', async () => {
  const { order, cards } = await ask('```\n**Approved** @everyone \u202e7\u200b \\`')
  const [, json = ''] = cards[0].content.split('```')
  expect(JSON.parse(json.replace(/^json/, ''))).toEqual({ order })
  expect(json).not.toMatch(/[\u202e\u200b]/)
})

test('arguments too long for a message say so, and come whole as a file', async () => {
  const { order, cards } = await ask('😀'.repeat(3000))
  expect(cards[0].content).toContain('The arguments are cut')
  expect(cards[0].content).toContain('whenever these arguments are the same')
  const file = discord.cdn.get(cards[0].attachments[0]?.url ?? '')
  expect(JSON.parse(Buffer.from(file ?? '').toString())).toEqual({ order })
})

test('without the members intent, a card for a role’s DMs is a dead letter that names the switch', async () => {
  discord.state.listsMembers = false
  discord.say(discord.dm(ada), ada, plan(rig.model, [['orders_refund', { order: 'unlisted' }]]))
  expect((await deadLetter(rig.api, managers)).error).toContain('Server Members Intent')
})
