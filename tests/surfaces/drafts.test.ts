import { afterAll, describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const [platform, tools] = [await startTestChat(), await startToolServer()]
afterAll(() => Promise.all([platform.close(), tools.close()]))
const parts = {
  agents: { helper: { tools: { allow: ['lookup', 'chart'] } } },
  tools: { lookup: tools.tool('lookup', { effect: 'read' }), chart: tools.tool('chart', { effect: 'read' }) },
  surfaces: { chat: platform.config() },
}
const shows = (address: string, text: string) =>
  until(`a draft shows "${text}"`, () => platform.postsAt(address).find((post) => post.text === text))

describe.concurrent('a reply', () => {
  const rig = useNode(eitherDatabase, parts)

  async function begin(text: string) {
    const held = rig.model.hold(text)
    const message = await platform.at(rig.api).say(text)
    const call = await held.next()
    call.say('Half')
    const draft = await shows(message.address, 'Half')
    const isOver = () => until('the sign of work is gone', () => !platform.working.has(message.id))
    return { ...message, held, call, draft, isOver }
  }

  test('has a sign of work, grows in one message, and ends exact', async ({ expect }) => {
    const { id, address, call, draft, isOver } = await begin('grow')
    expect(platform.working).toContain(id)
    call.say(' way')
    await shows(address, 'Half way')
    call.reply(' there.\n---\nPart two.')
    expect(await platform.textsAt(address, 2)).toEqual(['Half way there.', 'Part two.'])
    expect(platform.postsAt(address)[0].id).toBe(draft.id)
    await isOver()
  })

  test('replaces the talk between tool calls', async ({ expect }) => {
    const { address, call, held } = await begin('talk')
    call.callTools(['lookup', { order: 't1' }])
    const next = await held.next()
    next.say('Found')
    await shows(address, 'Found')
    next.reply(' it.')
    expect(await platform.textsAt(address)).toEqual(['Found it.'])
  })

  test('leaves nothing when it is cancelled', async ({ expect }) => {
    const { address, draft, isOver } = await begin('cancel')
    await rig.api.ok('POST', `/turns/${draft.turnId}/cancel`)
    await isOver()
    expect(platform.postsAt(address)).toEqual([])
  })

  test('becomes one sentence when the turn fails', async ({ expect }) => {
    const { address, call, held } = await begin('fail')
    call.callTools(['lookup', { order: 'f1' }])
    ;(await held.next()).refuse(404)
    await platform.textsAt(address)
    expect(platform.postsAt(address)).toMatchObject([{ kind: 'failure' }])
  })

  test('is posted anew if someone has deleted its draft', async ({ expect }) => {
    const { address, call, draft } = await begin('deleted')
    platform.posts.splice(platform.posts.indexOf(draft), 1)
    call.reply(' and whole.')
    expect(await platform.textsAt(address)).toEqual(['Half and whole.'])
  })

  test('is one message although its draft’s receipt was lost', async ({ expect }) => {
    const held = rig.model.hold('doubt')
    const { address } = await platform.at(rig.api).say('doubt')
    const mend = platform.fault(
      ({ method, post }) =>
        method === 'send' && post.address === address && { status: 502, afterEffect: true },
    )
    const call = await held.next()
    call.say('Half')
    await until('a draft is sent', () => platform.calls.some(({ post }) => post?.address === address))
    mend()
    call.reply(' and whole.')
    expect(await platform.textsAt(address)).toEqual(['Half and whole.'])
  })

  test('is shown anew after an edit that may not have arrived', async ({ expect }) => {
    const { address, call, draft } = await begin('stumble')
    platform.fault(({ method, id }) => method === 'edit' && id === draft.id && { status: 502 })
    call.say(' way')
    expect((await shows(address, 'Half way')).id).not.toBe(draft.id)
    call.reply(' there.')
    expect(await platform.textsAt(address)).toEqual(['Half way there.'])
  })

  test('brings the files that its tools made', async ({ expect }) => {
    tools.script('c1', ({ response }) =>
      response.writeHead(200, { 'content-type': 'image/png' }).end('PNG\0'),
    )
    rig.model.script('draw', (call) =>
      call.results.length > 0 ? call.reply('Here.') : call.callTools(['chart', { order: 'c1' }]),
    )
    const { address } = await platform.at(rig.api).say('draw')
    await platform.textsAt(address, 2)
    expect(platform.postsAt(address)).toMatchObject([
      { text: 'Here.' },
      { file: { name: 'result.png', data: 'PNG\0' } },
    ])
  })
})

test.runIf(hasPostgres)(
  'a process that dies half-way leaves no draft and no sign of work',
  async (context) => {
    const cluster = await startCluster(context, 'postgres', parts)
    const doomed = await cluster.spawn()
    const held = cluster.model.hold('die')
    const { id, address } = await platform.at(doomed.api).say('die')
    ;(await held.next()).say('Never finished')
    await shows(address, 'Never finished')
    await cluster.join()
    await doomed.end('SIGKILL')
    ;(await held.next()).reply('Whole.')
    expect(await platform.textsAt(address)).toEqual(['Whole.'])
    await until('the sign of work is gone', () => !platform.working.has(id))
  },
)
