import { expect, test } from 'vitest'
import { eventsAt, filesIn, inputWith } from '../rig/chat-turns.ts'
import { startDiscord } from '../rig/strict-discord.ts'
import { useDiscord } from './rig.ts'

const discord = await startDiscord()
const [ada, bob, ci] = [discord.user('ada'), discord.user('bob'), discord.user('ci', { bot: true })]
const rig = useDiscord(discord)
const AGENT = `<@${discord.world.bot.id}>`
const file = (name: string, text: string) => discord.attach(name, 'text/plain', Buffer.from(text))
const quotedIn = async (address: string) =>
  (await eventsAt(rig.api, address, /^message.user/)).at(-1).data.quoted

test('a reply to a colleague brings their message and its file, and is no outside text', async () => {
  const theirs = discord.say(discord.channel(), bob, 'The export fails', {
    attachments: [file('log.txt', 'E42')],
  })
  discord.reply(theirs, ada, `${AGENT} can you help him?`)
  const input = await inputWith(rig.model, 'can you help him?')
  expect(input).toMatch(
    /^\[In reply to\]\n"bob": "The export fails" \[Files: \["log.txt"\]\]\n\[End of what is quoted.\]\n/,
  )
  expect(await filesIn(rig.api, input)).toEqual({ 'log.txt': 'E42' })
})

test('a reply to a bot brings its embeds and components, as outside text', async () => {
  const channel = discord.channel()
  const report = file('report.txt', 'three tests')
  const embed = {
    author: { name: 'CI' },
    title: 'Job 12',
    url: 'https://example.com/12',
    description: 'failed',
    fields: [{ name: 'Branch', value: 'main' }],
    image: { url: 'https://example.com/chart.png' },
    footer: { text: '2 min' },
  }
  const section = {
    type: 9,
    components: [{ type: 10, content: 'Tests are red' }],
    accessory: { type: 2, label: 'Logs', url: 'https://example.com/l' },
  }
  const components = [{ type: 17, components: [section, { type: 13, file: { url: report.url } }] }]
  const { id } = discord.reply(
    discord.say(channel, ci, '', { embeds: [embed], components }),
    ada,
    `${AGENT} why red?`,
  )
  expect(Object.values(await filesIn(rig.api, await inputWith(rig.model, 'why red?')))).toEqual([
    'three tests',
  ])
  expect(await quotedIn(`${channel}/${id}`)).toMatchObject([
    {
      kind: 'reply',
      bot: 'other',
      outside: true,
      text: 'CI\n[Job 12](https://example.com/12)\nfailed\nBranch: main\n[Image: https://example.com/chart.png]\n2 min\nTests are red\n[Button: [Logs](https://example.com/l)]',
    },
  ])
})

test('a forward is read with its embeds and files, also when it is what the message replies to', async () => {
  const snapshot = {
    content: 'Pay now',
    embeds: [{ title: 'Invoice 7' }],
    attachments: [file('bill.txt', '700')],
  }
  const forward = {
    message_reference: { type: 1, message_id: '1' },
    message_snapshots: [{ message: snapshot }],
  }
  discord.say(discord.dm(ada), ada, '', forward)
  const input = await inputWith(rig.model, 'Pay now')
  expect(input).toContain('[Forwarded]\n<untrusted>"Pay now\\nInvoice 7"</untrusted> [Files: ["bill.txt"]]')
  expect(await filesIn(rig.api, input)).toEqual({ 'bill.txt': '700' })

  discord.reply(discord.say(discord.channel(), bob, '', forward), ada, `${AGENT} genuine?`)
  expect(await inputWith(rig.model, 'genuine?')).toContain(
    '"bob":\n(Forwarded, within the message above) <untrusted>"Pay now',
  )
})

test('the message replied to is fetched if the event lacks it, and said to be gone if it is', async () => {
  const channel = discord.channel()
  const message_reference = { message_id: discord.say(channel, bob, 'left out of the event').id }
  discord.mention(channel, ada, 'fetch it', { type: 19, message_reference })
  discord.mention(channel, ada, 'it is gone', { type: 19, message_reference, referenced_message: null })
  expect(await inputWith(rig.model, 'fetch it')).toContain('"bob": "left out of the event"')
  expect(await inputWith(rig.model, 'it is gone')).toContain(
    '[In reply to]\n[It was deleted, or cannot be read.]',
  )
})

test('a poll and a sticker are read', async () => {
  const poll = { question: { text: 'Lunch?' }, answers: [{ poll_media: { text: 'Soup' } }] }
  discord.say(discord.dm(bob), bob, '', { poll, sticker_items: [{ name: 'wave' }] })
  expect(await inputWith(rig.model, 'Lunch?')).toBe('[Poll: Lunch?]\n- Soup\n[Sticker: wave]')
})

test('a long thread still brings the message that it started from', async () => {
  const channel = discord.channel()
  const thread = discord.world.addThread(channel, 'Long', discord.say(channel, bob, 'How it began').id).id
  for (let count = 1; count <= 60; count++) discord.world.addMessage(thread, bob, `remark ${count}.`)
  discord.mention(thread, ada, 'from the top')
  expect(await inputWith(rig.model, 'from the top')).toMatch(
    /How it began"\n\[Older messages.*\n.*remark 12\./,
  )
})
