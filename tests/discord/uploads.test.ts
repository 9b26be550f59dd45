import { afterAll, expect, test } from 'vitest'
import { plan } from '../rig/plans.ts'
import { startDiscord } from '../rig/strict-discord.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { isPost, useDiscord } from './rig.ts'

const [discord, tools] = [await startDiscord(), await startToolServer()]
afterAll(tools.close)
const rig = useDiscord(
  discord,
  { drafts: false, delivery: { backoff: '50ms' } },
  {
    tools: { report: tools.tool('report', { effect: 'read' }) },
    agents: { helper: { tools: { allow: ['report'] } } },
  },
)
const TOLD = /^The file .* has 12\.0 MiB, more than Discord takes here/

function askForFile(mebibytes: number) {
  const order = `${mebibytes} MiB`
  tools.script(order, ({ response }) =>
    response.writeHead(200, { 'content-type': 'application/zip' }).end(Buffer.alloc(mebibytes * 2 ** 20)),
  )
  return discord.mention(discord.channel(), discord.user('ada'), plan(rig.model, [['report', { order }]])).id
}

const uploadsTo = (thread: string) =>
  discord.requests.filter(({ path, files }) => path.includes(thread) && files.length > 0)

const untilDelivered = () =>
  until('all is delivered', async () =>
    (await rig.api.ok('GET', '/deliveries')).items.every(({ status }) => status === 'delivered'),
  )

test('a result of 12 MiB is not sent and no dead letter, and the person is told', async () => {
  const thread = askForFile(12)
  expect(await discord.texts(thread, 2)).toEqual([
    expect.stringContaining('result.zip'),
    expect.stringMatching(TOLD),
  ])
  expect(uploadsTo(thread)).toEqual([])
  await untilDelivered()
})

test('a boosted server gets the file', async ({ onTestFinished }) => {
  discord.state.boostLevel = 2
  onTestFinished(() => void Object.assign(discord.state, { boostLevel: 0 }))
  const thread = askForFile(12)
  await discord.texts(thread, 2)
  expect(discord.postsIn(thread)[1].attachments).toMatchObject([{ size: 12 * 2 ** 20 }])
})

test('the person is also told if Discord refuses a smaller file for its size', async ({ onTestFinished }) => {
  onTestFinished(
    discord.script(
      ({ files }) => files.length > 0,
      (request) => request.refuse(413, 40005),
    ),
  )
  const thread = askForFile(1)
  expect((await discord.texts(thread, 2))[1]).toContain('more than Discord takes here')
  expect(uploadsTo(thread).filter(isPost(thread))).toHaveLength(1)
  await untilDelivered()
})
