import { afterAll, expect, test } from 'vitest'
import { plan } from '../rig/plans.ts'
import { startDiscord } from '../rig/strict-discord.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { deadLetter, isPost, useDiscord } from './rig.ts'

const discord = await startDiscord()
const chart = Buffer.from('89504e470d0a1a0a00', 'hex')
const tools = await startToolServer(
  ({ response }) => void response.writeHead(200, { 'content-type': 'image/png' }).end(chart),
)
afterAll(tools.close)
const rig = useDiscord(
  discord,
  { delivery: { backoff: '50ms' } },
  { tools: { chart: tools.tool('chart') }, agents: { helper: { tools: { allow: ['chart'] } } } },
)

function newDm() {
  const user = discord.user('ada')
  const dm = discord.dm(user)
  return { dm, say: (text: string) => discord.say(dm, user, text) }
}

test('a reply grows in one message, and ends as the exact text with no button', async () => {
  const [{ dm, say }, held] = [newDm(), rig.model.hold('grow')]
  say('grow')
  const call = await held.next()
  call.say('One')
  const draft = await until('there is a draft', () => discord.postsIn(dm)[0])
  call.say(' two')
  await until('it has grown', () => draft.content === 'One two')
  call.reply(' **three**.')
  expect(await discord.texts(dm)).toEqual(['One two **three**.'])
  expect(discord.postsIn(dm)).toMatchObject([{ id: draft.id, components: [] }])
})

test('a reply of twenty parts stays within the rate limit that Discord announces', async () => {
  const { dm, say } = newDm()
  const paragraphs = Array.from({ length: 20 }, (_, index) => `${index} ${'x'.repeat(1900)}`)
  rig.model.script('flood', (call) => call.reply(paragraphs.join('\n\n')))
  say('flood')
  expect(await discord.texts(dm, 20)).toEqual(paragraphs)
  expect(discord.requests.filter(({ path, status }) => path.includes(dm) && status === 429)).toEqual([])
})

test('a 6,000-character code block with a long first line and emoji arrives whole, in balanced fences', async () => {
  const { dm, say } = newDm()
  const code = [`x${'😀'.repeat(1500)}`, ...Array.from({ length: 300 }, (_, line) => `go(${line})👍🏽`)].join(
    '\n',
  )
  rig.model.script('code', (call) => call.reply(`\`\`\`js\n${code}\n\`\`\``))
  say('code')
  await until('the end is there', () => discord.postsIn(dm).at(-1)?.content.includes('go(299)'))
  const insides = (await discord.texts(dm)).map((part) => /^```js\n([^`]+)\n```$/.exec(part)?.[1])
  expect(insides.join('').replaceAll('\n', '')).toBe(code.replaceAll('\n', ''))
})

test('@everyone and role mentions ping in no draft, edit or post', async () => {
  const [{ dm, say }, held] = [newDm(), rig.model.hold('shout')]
  say('shout')
  const call = await held.next()
  call.say('@everyone')
  await until('there is a draft', () => discord.postsIn(dm)[0])
  call.reply(` <@&${discord.role('all')}> \`@here\`\n\n${'y'.repeat(1990)} @here`)
  await discord.texts(dm, 2)
  const writes = discord.requests.filter(({ path }) => path.startsWith(`/channels/${dm}/messages`))
  expect(new Set(writes.map(({ method }) => method))).toEqual(new Set(['POST', 'PATCH']))
  for (const { body } of writes) expect(body.allowed_mentions).toEqual({ parse: [] })
})

test('a reply that Discord always refuses is a dead letter with its fix, and the next is delivered', async () => {
  const { dm, say } = newDm()
  const refused = discord.hold(isPost(dm, 're: A'))
  say('A')
  const request = await refused()
  say('B')
  await until('B has its reply', () => rig.model.callsWith('B')[0])
  request.refuse(403, 50013, 'Missing Permissions')
  expect(await discord.texts(dm)).toEqual(['re: B'])
  expect((await deadLetter(rig.api, dm)).error).toMatch(/Missing Permissions.*turnkeep discord invite/)
})

test('a post that Discord stored before its 502 is known by its nonce, with no history', async () => {
  const { dm, say } = newDm()
  const first = discord.hold(isPost(dm))
  discord.script(
    ({ method, path }) => method === 'GET' && path.includes(dm),
    (request) => request.refuse(500),
  )
  say('stored')
  const request = await first()
  await request.store()
  discord.state.nonces.clear()
  request.refuse(502)
  say('next')
  expect(await discord.texts(dm, 2)).toEqual(['re: stored', 're: next'])
})

test('a post that lands only after the search for it is not doubled', async () => {
  const { dm, say } = newDm()
  const first = discord.hold(isPost(dm))
  say('slow')
  const request = await first()
  const second = discord.hold(isPost(dm))
  request.refuse(504)
  const retry = await second()
  await request.store()
  await retry.accept()
  expect(await discord.texts(dm)).toEqual(['re: slow'])
})

test('a draft that someone deletes gives way to a new message', async () => {
  const [{ dm, say }, held] = [newDm(), rig.model.hold('deleted')]
  say('deleted')
  const call = await held.next()
  call.say('Half')
  const draft = await until('there is a draft', () => discord.postsIn(dm)[0])
  discord.world.messages.splice(discord.world.messages.indexOf(draft), 1)
  call.reply(' and whole')
  expect(await discord.texts(dm)).toEqual(['Half and whole'])
})

test('a draft is finished in a thread that was archived meanwhile', async () => {
  const held = rig.model.hold('archived')
  const { id: thread } = discord.mention(discord.channel(), discord.user('ada'), 'archived')
  const call = await held.next()
  call.say('Half')
  await until('there is a draft', () => discord.postsIn(thread)[0])
  discord.world.channel(thread).thread_metadata = { archived: true, locked: false }
  call.reply(' and whole')
  expect(await discord.texts(thread)).toEqual(['Half and whole'])
})

test('a file from a tool follows the reply', async () => {
  const { dm, say } = newDm()
  say(plan(rig.model, [['chart', { order: '1' }]]))
  const file = await until('the file is posted', () => discord.postsIn(dm)[1]?.attachments[0])
  expect(file.content_type).toBe('image/png')
  expect(Buffer.from(discord.cdn.get(file.url) ?? '')).toEqual(chart)
})
