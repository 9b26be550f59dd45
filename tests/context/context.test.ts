import { describe, expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'

describe('a turn’s context', () => {
  const rig = useNode(eitherDatabase, {
    agents: { helper: { tools: { allow: ['state_set'] } }, keeper: {}, small: { contextWindow: 4000 } },
  })
  const promptOf = (text: string) => rig.model.callsWith(text).at(-1)?.raw.messages ?? []
  const timesIn = (text: string, part: string) => JSON.stringify(promptOf(text)).split(part).length - 1

  test('goes with its input, so that each request extends the last byte for byte', async () => {
    const to = { thread: 'epoch', context: { plan: 'gold' } }
    const before = rig.model.calls.length
    rig.model.script('[Context from the application]\n{"plan":"gold"}\n\none', (call) => call.reply('Noted.'))
    const { conversationId } = await rig.api.ask('one', to)
    await rig.api.ok('POST', `/conversations/${conversationId}/state`, { key: 'zone', value: 'Oslo' })
    await rig.api.ok('POST', `/conversations/${conversationId}/state`, { key: 'id', value: '7' })
    await rig.api.ok('POST', '/agents/helper/memories', { text: 'The warehouse closes on Sundays.' })
    await rig.api.ask(plan(rig.model, [['state_set', { key: 'mood', value: 'calm' }]]), to)
    await rig.api.ask('When does the warehouse close?', to)
    const held = rig.model.hold('never mind the warehouse')
    const cancelled = await rig.api.send('never mind the warehouse', to)
    await held.next()
    await rig.api.ok('POST', `/turns/${cancelled.turnId}/cancel`)
    await rig.api.ask('last', to)

    const requests = rig.model.calls
      .slice(before)
      .map(({ raw }) => JSON.stringify([raw.tools, raw.messages]).slice(0, -2))
    expect(requests).toHaveLength(6)
    for (const [index, request] of requests.slice(1).entries())
      expect(request.slice(0, requests[index]?.length)).toBe(requests[index])
    expect(
      ['zone: Oslo', 'mood: calm', 'closes on Sundays', 'gold'].map((part) => timesIn('last', part)),
    ).toEqual([1, 1, 1, 1])
    expect(promptOf('last')[0]).toEqual({ role: 'system', content: 'You help.' })
    expect(promptOf('last')[1]?.content).toMatch(/^<context>\nTime: \w+day \d{4}-\d\d-\d\d \d\d:\d\d UTC\n/)
  })

  test('loses a memory that is forgotten, in a new epoch, and each call reports what went in', async () => {
    const to = { thread: 'forgetting', agent: 'keeper' }
    const { id } = await rig.api.ok('POST', '/agents/keeper/memories', { text: 'The door code is 4821.' })
    const reportOf = async (text: string) =>
      (await rig.api.ok('GET', `/turns/${(await rig.api.ask(text, to)).id}/calls`)).items[0].report
    const first = await reportOf('What is the door code?')
    expect(first.parts.map(({ part }: { part: string }) => part)).toEqual([
      'instructions',
      'time',
      'memories',
      'turn',
    ])
    expect([(await reportOf('thanks')).epoch, timesIn('thanks', '4821')]).toEqual([first.epoch, 1])

    await rig.api.ok('DELETE', `/agents/keeper/memories/${id}`)
    expect((await reportOf('and now?')).epoch).not.toBe(first.epoch)
    expect(timesIn('and now?', '4821')).toBe(0)
  })

  test('holds what was learnt in private only in that person’s conversations', async () => {
    await rig.api.ask('hi', { agent: 'keeper', user: 'ann' })
    const { items: people } = await rig.api.ok('GET', '/people')
    const ann = people.find(
      ({ identities }: { identities: { user: string }[] }) => identities[0]?.user === 'ann',
    )
    await rig.api.ok('POST', '/agents/keeper/memories', {
      text: 'Her salary is 91000.',
      audience: `person:${ann.id}`,
    })
    const seen = []
    for (const user of ['ann', 'bob', undefined]) {
      await rig.api.ask(`salary, for ${user}?`, { agent: 'keeper', user })
      seen.push(timesIn(`salary, for ${user}?`, '91000'))
    }
    expect(seen).toEqual([1, 0, 0])
  })

  test('says who said what in a shared conversation, and not in a private one', async () => {
    const app = await rig.api.as('app')
    const { conversationId } = await app.ask('opening')
    await app.ask('from ann', { conversationId, user: 'ann' })
    await app.ask('from bob', { conversationId, user: 'bob' })
    const said = (text: string) =>
      rig.model
        .callsWith(text)[0]
        ?.body.messages.filter(({ role }) => role === 'user')
        .map(({ content }) => content)
    expect(said('from bob')).toEqual(['opening', '[From "ann"]\nfrom ann', '[From "bob"]\nfrom bob'])
    await app.ask('alone', { user: 'ann' })
    expect(said('alone')).toEqual(['alone'])
  })

  test('takes a message that is too large as an excerpt, with the whole in an artifact', async () => {
    const text = `START ${'lorem ipsum '.repeat(20_000)}END`
    const before = rig.model.calls.length
    const receipt = await rig.api.send(text, { agent: 'small' })
    expect((await rig.api.settled(receipt)).status).toBe('completed')
    const { raw, unanswered } = rig.model.calls[before] ?? {}
    const [, id] =
      /^START .*read it with artifact_read, id ([\w-]+),.*END$/s.exec(unanswered?.[0] ?? '') ?? []
    expect([JSON.stringify(raw).length < 8000, raw?.tools?.map((tool) => tool.function.name)]).toEqual([
      true,
      ['artifact_read'],
    ])
    expect(atob((await rig.api.ok('GET', `/artifacts/${id}`)).data)).toBe(text)
    expect((await rig.api.events(receipt))[0]?.data.text).toBe(text)
  })

  test('that cannot fit at all fails with no call, and leaves the conversation usable', async () => {
    const [to, before] = [{ agent: 'small', thread: 'hopeless' }, rig.model.calls.length]
    expect((await rig.api.ask('see', { ...to, context: 'x'.repeat(50_000) })).error.code).toBe(
      'context_overflow',
    )
    expect(rig.model.calls).toHaveLength(before)
    expect((await rig.api.ask('again', to)).reply).toBe('re: again')
  })

  test('leaves out a message that the provider refused, and keeps one that an outage left unanswered', async () => {
    const to = { agent: 'keeper', thread: 'refused' }
    rig.model.script('unspeakable', (call) => call.refuse(400, { code: 'content_filter' }))
    rig.model.script('unlucky', (call) => call.refuse(401))
    for (const text of ['unspeakable', 'unlucky', 'still there?']) await rig.api.ask(text, to)
    expect(['unspeakable', 'unlucky'].map((text) => timesIn('still there?', text))).toEqual([0, 1])
  })

  test('refuses a pin that would not fit, as none is ever cut', async () => {
    const { conversationId } = await rig.api.ask('hi', { agent: 'small' })
    const pin = (value: string | null) =>
      rig.api.request('POST', `/conversations/${conversationId}/state`, { key: 'k', value })
    expect((await pin('short')).body.pins).toEqual({ k: 'short' })
    expect((await pin('x'.repeat(2000))).status).toBe(413)
    expect((await pin(null)).body).toEqual({ pins: {}, checkpoint: null })
  })
})
