import { expect, test } from 'vitest'
import { eventsAt, openableGate, untilEvents } from '../rig/chat-turns.ts'
import { startDiscord } from '../rig/strict-discord.ts'
import { until } from '../rig/until.ts'
import { useDiscord } from './rig.ts'

const discord = await startDiscord()
const ada = discord.user('ada')
const rig = useDiscord(discord, { drafts: false })
const AGENT = `<@${discord.world.bot.id}>`

test('in a thread, an edit and deletions change what waits, and not what runs', async () => {
  const [channel, held] = [discord.channel(), rig.model.hold('busy')]
  const running = discord.mention(channel, ada, 'busy')
  const thread = discord.world.addThread(channel, 'Busy', running.id).id
  const [address, call] = [`${channel}/${thread}`, await held.next()]
  const [first, ...rest] = ['refund 500', 'a', 'b', 'c', 'thanks'].map((text) =>
    discord.say(thread, ada, text),
  )
  await untilEvents(rig.api, address, /^message.user/, 6)
  discord.edit(running, `${AGENT} too late`)
  discord.edit(first, 'refund 50')
  discord.remove(rest[0])
  discord.remove(rest[1], rest[2])
  await untilEvents(rig.api, address, /^message\./, 10)
  call.reply('Done.')
  expect(await discord.texts(thread, 2)).toEqual(['Done.', 're: refund 50 + thanks'])
})

test('an edit that adds the mention is answered, and a preview or a later edit is not', async () => {
  const channel = discord.channel()
  const message = discord.say(channel, ada, 'forgot it')
  discord.edit(message, `${AGENT} forgot it`)
  await discord.texts(message.id)
  discord.unfurl(message, { title: 'A page' })
  discord.gateway.dispatch('MESSAGE_UPDATE', { id: message.id, channel_id: channel, embeds: [] })
  discord.edit(message, `${AGENT} forgot it!`)
  discord.say(message.id, ada, 'last')
  expect(await discord.texts(message.id, 2)).toEqual(['re: forgot it', 're: last'])
})

test('an edit that removes the mention withdraws the message, also when Discord then hides its content', async () => {
  await rig.api.ok('POST', '/agents/helper/pause', { reason: 'A test.' })
  const channel = discord.channel()
  for (const content of ['for Bob', '']) {
    const message = discord.mention(channel, ada, 'for Bob')
    const address = `${channel}/${message.id}`
    await untilEvents(rig.api, address, /^message.user/, 1)
    discord.edit(message, content)
    await untilEvents(rig.api, address, /^turn.cancelled/, 1)
    expect(await eventsAt(rig.api, address, /withdrawn/)).toMatchObject([{ data: { reason: 'unaddressed' } }])
  }
  await rig.api.ok('POST', '/agents/helper/resume', {})
})

test('behind a slow file, an edited message keeps its place and a deleted one is never taken', async () => {
  const dm = discord.dm(ada)
  const [file, { gate, open }] = [discord.attach('slow.txt', 'text/plain', Buffer.from('x')), openableGate()]
  discord.gates.set(file.url, gate)
  discord.say(dm, ada, 'one', { attachments: [file] })
  await until('the download has begun', () => discord.downloads[0])
  const [two, gone, three] = ['two', 'gone', 'thre'].map((text) => discord.say(dm, ada, text))
  discord.edit(three, 'three')
  discord.remove(gone)
  // The socket's events are read in order, so this answer shows that those before it have been.
  await discord.texts(discord.mention(discord.channel(), ada, 'elsewhere').id)
  open()
  await untilEvents(rig.api, dm, /^message.user/, 3)
  const taken = await eventsAt(rig.api, dm, /^message.user/)
  expect(taken.map(({ data }) => data.text)).toEqual(['one', two.content, 'three'])
})
