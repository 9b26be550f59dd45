import { expect, test } from 'vitest'
import { plan } from '../rig/plans.ts'
import { startDiscord } from '../rig/strict-discord.ts'
import { until } from '../rig/until.ts'
import { useDiscord } from './rig.ts'

const discord = await startDiscord()
const staff = discord.role('staff')
const newcomer = (name: string) => discord.user(name, { roles: [staff] })
const ada = newcomer('ada')
const rig = useDiscord(
  discord,
  { allow: { channels: '*', groups: [staff] } },
  { agents: { helper: { tools: { allow: ['delegate', 'memory_*'] } } } },
)
const promptFor = (text: string) =>
  JSON.stringify(rig.model.calls.find(({ raw }) => JSON.stringify(raw).includes(text))?.raw.messages)

test('a mention shows typing, is answered in a thread named after it, and the thread needs no more mentions', async () => {
  const [channel, held] = [discord.channel(), rig.model.hold('Where is order 7?')]
  const { id: thread } = discord.mention(channel, ada, 'Where is order 7?')
  const call = await held.next()
  await until('it types', () => discord.requests.some(({ path }) => path === `/channels/${channel}/typing`))
  call.reply('On its way.')
  expect(await discord.texts(thread)).toEqual(['On its way.'])
  expect(discord.world.channel(thread).name).toBe('Where is order 7?')

  discord.say(channel, ada, 'not for the bot')
  discord.say(thread, ada, 'thanks')
  expect(await discord.texts(thread, 2)).toEqual(['On its way.', 're: thanks'])
  expect(discord.postsIn(channel)).toEqual([])
  expect(promptFor('not for the bot')).toBeUndefined()
})

test('an event that comes twice is one turn', async () => {
  const channel = discord.channel()
  const message = discord.mention(channel, ada, 'only once')
  discord.gateway.dispatch('MESSAGE_CREATE', { ...message, guild_id: discord.world.guild })
  await discord.texts(message.id)
  discord.say(message.id, ada, 'last')
  expect(await discord.texts(message.id, 2)).toEqual(['re: only once', 're: last'])
  expect(rig.model.callsWith('only once')).toHaveLength(1)
})

test('an event of a shape that nobody expects is logged, and harms no other', async () => {
  discord.gateway.dispatch('GUILD_CREATE', { id: '1' })
  expect(await discord.texts(discord.mention(discord.channel(), ada, 'alive').id)).toEqual(['re: alive'])
  expect(rig.logs.join()).toContain('GUILD_CREATE could not be read')
})

test('a mention of the bot’s own role counts, and other mentions become names', async () => {
  const channel = discord.channel()
  const text = `<@&${discord.world.botRole}> ask <@${ada.id}> or <@&${staff}> in <#${channel}>`
  expect(await discord.texts(discord.say(channel, ada, text).id)).toEqual([
    're: ask @ada or @staff in #general',
  ])
})

test('a mention in someone’s thread brings its first and earlier messages', async () => {
  const channel = discord.channel()
  const first = discord.say(channel, ada, 'The build is red')
  const thread = discord.world.addThread(channel, 'Build', first.id).id
  discord.say(thread, discord.user('ci', { bot: true }), '', { embeds: [{ title: 'Job 12 failed' }] })
  discord.mention(thread, ada, 'why is that?')
  await discord.texts(thread)
  expect(promptFor('why is that?')).toMatch(/The build is red.*Job 12 failed.*why is that/)
})

test('what is remembered in a private thread does not reach its channel', async () => {
  const channel = discord.channel()
  const [open, closed] = ['Open', 'Closed'].map((name) => discord.world.addThread(channel, name))
  closed.type = 12
  for (const [{ id }, text] of [
    [open, 'The merger lunch is on Monday'],
    [closed, 'The merger price is 40 million'],
  ] as const) {
    discord.mention(id, ada, plan(rig.model, [['memory_write', { text }]]))
    await discord.texts(id)
  }
  await discord.texts(discord.mention(channel, ada, 'what of the merger?').id)
  expect(promptFor('what of the merger?')).toContain('on Monday')
  expect(promptFor('what of the merger?')).not.toContain('40 million')
})

test('with two threads busy and a child that finishes late, each reply goes to its own thread', async () => {
  const [channel, child] = [discord.channel(), rig.model.hold('dig deep')]
  const slow = discord.world.addThread(channel, 'Digging').id
  discord.mention(slow, ada, plan(rig.model, [['delegate', { task: 'dig deep' }]]))
  const digging = await child.next()
  const quick = discord.mention(channel, ada, 'quick one').id
  discord.say(slow, ada, 'and then this')
  expect(await discord.texts(quick)).toEqual(['re: quick one'])
  expect(await discord.texts(slow)).toEqual([expect.stringContaining('queued')])
  digging.reply('found gold')
  expect((await discord.texts(slow, 3)).slice(1)).toEqual(['found gold', 're: and then this'])
  expect(discord.postsIn(quick)).toHaveLength(1)
})

test('another bot that answers every post with a mention starts no loop', async () => {
  const [channel, parrot] = [discord.channel(), discord.user('parrot', { bot: true })]
  const { id: thread } = discord.mention(channel, ada, 'begin')
  discord.onMessage(({ channel_id, author }) => {
    if (channel_id === thread && author.id === discord.world.bot.id) discord.mention(thread, parrot, 'squawk')
  })
  await discord.texts(thread)
  discord.mention(thread, ada, 'squawk', { webhook_id: '1' })
  discord.say(thread, ada, 'end')
  expect(await discord.texts(thread, 2)).toEqual(['re: begin', expect.stringMatching(/squawk.*\nend$/s)])
  expect(
    rig.model.calls.filter(({ unanswered }) => unanswered.some((text) => text.endsWith('squawk'))),
  ).toEqual([])
})

test('a role lets its members send DMs, and a stranger gets a pairing code instead', async () => {
  const [grace, eve] = [newcomer('grace'), discord.user('eve', { roles: undefined })]
  discord.say(discord.dm(grace), grace, 'from grace')
  discord.say(discord.dm(eve), eve, 'from eve')
  expect(await discord.texts(discord.dm(grace))).toEqual(['re: from grace'])
  expect(await discord.texts(discord.dm(eve))).toEqual([expect.stringContaining('code')])
  expect(promptFor('from eve')).toBeUndefined()
})

test('slash commands are registered, and one is answered for its sender alone', async () => {
  await until('commands are registered', () => discord.state.commands.some(({ name }) => name === 'help'))
  const interaction = discord.command(discord.dm(ada), ada, 'help')
  const answer = await until('it is answered', () => interaction.answers[0])
  expect(answer).toEqual({ content: expect.stringContaining('/stop'), isEphemeral: true })
})

test('/stop takes the id of what to stop as an option', async () => {
  const interaction = discord.command(discord.dm(ada), ada, 'stop', '0123abcd')
  expect((await until('it is answered', () => interaction.answers[0])).content).toContain(
    '`0123abcd` is not an id',
  )
})

test('/stop in a channel ends the sender’s turn, and takes its draft away', async () => {
  const [channel, held] = [discord.channel(), rig.model.hold('a long story')]
  const { id: thread } = discord.mention(channel, ada, 'a long story')
  const call = await held.next()
  call.say('Once upon')
  await until('there is a draft', () => discord.postsIn(thread)[0])
  discord.command(channel, ada, 'stop')
  await call.closed
  await until('the draft is gone', () => discord.postsIn(thread).length === 0)
})

test('a file is stored for the model, and its link gets no token', async () => {
  const attachments = [discord.attach('notes.txt', 'text/plain; charset=utf-8', Buffer.from('the gate code'))]
  await discord.texts(discord.mention(discord.channel(), ada, 'read this', { attachments }).id)
  const [, id] = /Artifact ([\da-f-]+): ."notes.txt.", text.plain,/.exec(promptFor('read this')) ?? []
  const stored = await fetch(`${rig.api.url}/api/v1/artifacts/${id}/content`, { headers: rig.api.headers })
  expect(await stored.text()).toBe('the gate code')
  expect(discord.downloads.map(({ authorization }) => authorization)).toEqual([undefined])
})

test('a file on another host is not fetched, even through a redirect, and its sender is told', async ({
  onTestFinished,
}) => {
  const other = await startDiscord()
  onTestFinished(other.close)
  const foreign = other.attach('direct.txt', 'text/plain', Buffer.from('private'))
  const attachments = [foreign, discord.attach('redirected.txt', 'text/plain', foreign.url)]
  const [notice] = await discord.texts(
    discord.mention(discord.channel(), ada, 'and these', { attachments }).id,
    2,
  )
  expect(notice).toMatch(/direct\.txt.*not one of Discord’s hosts.*\n.*redirected\.txt.*not one of/)
  expect([other.downloads, other.requests]).toEqual([[], []])
})
