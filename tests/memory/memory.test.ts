import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'

const tools = { allow: ['memory_*'] }
const agents = {
  helper: { tools },
  words: {},
  other: { tools },
  sharing: { tools, memory: { share: 'service:trusted' } },
  small: { tools, memory: { maxItems: 1 } },
}

onBothDatabases('memory', (kind) => {
  const rig = useNode(kind, { agents })
  const write = (text: string, fields = {}, agent = 'helper') =>
    rig.api.ok('POST', `/agents/${agent}/memories`, { text, ...fields })
  const list = async (query: Record<string, string>, agent = 'helper') =>
    (await rig.api.ok('GET', `/agents/${agent}/memories?${new URLSearchParams(query)}`)).items
  const texts = async (q: string, agent?: string) =>
    (await list({ q }, agent)).map(({ text }: { text: string }) => text)
  const call = async (api: Api, tool: string, input: object, fields = {}): Promise<string> =>
    (await api.ask(plan(rig.model, [[tool, input]]), fields)).reply
  const idIn = (reply: string) => /as ([\w-]{36})/.exec(reply)?.[1]
  const auditOf = async (target: string) =>
    (await rig.api.ok('GET', '/audit?limit=1000')).items.filter(
      (entry: { target: string }) => entry.target === target,
    )

  test('finds other forms of a word, accented text, Chinese and Japanese, and nothing by stop words', async () => {
    const questions = {
      'Who was running marathons?': 'Ada runs a marathon in the spring.',
      'zoe cafe': 'Zoë’s favourite café is in Malmö.',
      ŁÓDŹ: 'The lodz office is shut.',
      '发票寄到哪里？': '我们的发票都寄到上海办公室。',
      猫: '她养了一只猫。',
      '会議はいつですか？': '東京での会議は月曜日です。',
      ｺｰﾋｰ: '田中さんはコーヒーが好きです。',
      서울: '사무실은 서울에 있습니다.',
      "x' or 1=1; -- \\ %": "A table is named x'; drop",
    }
    for (const text of Object.values(questions)) await write(text, {}, 'words')
    for (const [question, text] of Object.entries(questions))
      expect(await texts(question, 'words')).toEqual([text])
    for (const idle of ['What is in the', '我们的呢？', 'それは何ですか', '?!'])
      expect(await texts(idle, 'words')).toEqual([])
  })

  test('keeps what is learnt in private to that person and that agent', async () => {
    const app = await rig.api.as('app')
    const id = idIn(await call(app, 'memory_write', { text: 'Ann is allergic to walnuts.' }, { user: 'ann' }))
    const search = (api: Api, fields: object) => call(api, 'memory_search', { query: 'walnut' }, fields)
    expect(await search(app, { user: 'ann' })).toContain('allergic')
    const strangers: [Api, object][] = [
      [app, { user: 'bob' }],
      [app, {}],
      [app, { user: 'ann', agent: 'other' }],
      [await rig.api.as('app'), { user: 'ann' }],
    ]
    for (const [api, fields] of strangers) {
      expect(await search(api, fields)).toBe('No memory matches.')
      expect(await call(api, 'memory_forget', { id }, fields)).toContain('no such memory')
    }
    const [memory] = await list({ q: 'walnuts' })
    expect(memory).toMatchObject({ id, source: { kind: 'tool', principal: { user: 'ann' } } })
    expect(await auditOf(memory.audience)).toMatchObject([{ what: 'memory.opened' }])
  })

  test('keeps what a service’s own conversation learns to that service, even an admin’s', async () => {
    const service = await rig.api.as('admin')
    await call(service, 'memory_write', { text: 'The batch key is heliotrope.' })
    const search = (api: Api, fields = {}) => call(api, 'memory_search', { query: 'heliotrope' }, fields)
    expect(await search(service)).toContain('batch key')
    expect(await search(service, { user: 'ann' })).toBe('No memory matches.')
    expect(await search(await rig.api.as('app'))).toBe('No memory matches.')
  })

  test('keeps a channel’s memory to that channel', async () => {
    await write('The standup moved to nine.', { audience: 'channel:one' })
    expect(await list({ q: 'standup', audience: 'channel:one' })).toHaveLength(1)
    expect(await list({ q: 'standup', audience: 'channel:two' })).toEqual([])
    expect(await call(rig.api, 'memory_search', { query: 'standup' })).toBe('No memory matches.')
  })

  test('lets the model write or change what is agent-wide only under a grant', async () => {
    const on = { agent: 'sharing' }
    const fact = { text: 'Parking is free on Sundays.', shared: true }
    expect(await call(rig.api, 'memory_write', fact, on)).toContain('Only an operator')
    const id = idIn(await call(await rig.api.as('app', { name: 'trusted' }), 'memory_write', fact, on))
    const bob = { ...on, user: 'bob' }
    expect(await call(rig.api, 'memory_search', { query: 'parking' }, bob)).toContain('Sundays')
    expect(await call(rig.api, 'memory_forget', { id }, bob)).toContain('Only an operator')
    expect(await call(rig.api, 'memory_correct', { id, text: 'No.' }, bob)).toContain('Only an operator')
    expect(await call(rig.api, 'memory_write', { supersedes: id, text: 'No.' }, bob)).toContain(
      'Only an operator',
    )
    expect(await texts('parking', 'sharing')).toEqual([fact.text])
  })

  test('merges duplicates that arrive together, within one audience only', async () => {
    const forms = ['Invoices go to Oslo.', 'invoices  go to OSLO', ' Invoices go to Oslo! ']
    const audience = `channel:${randomUUID()}`
    const written = await Promise.all([...forms, ...forms, ...forms].map((text) => write(text, { audience })))
    expect(new Set(written.map(({ id }) => id)).size).toBe(1)
    expect(written.filter(({ duplicate }) => !duplicate)).toHaveLength(1)
    expect((await write('Invoices go to Oslo.')).duplicate).toBe(false)
  })

  test('gives a corrected or superseding fact a new id, and audits it without the text', async () => {
    const first = await write('The warehouse is in Ghent.')
    const second = await rig.api.ok('PATCH', `/agents/helper/memories/${first.id}`, {
      text: 'The warehouse is in Lille.',
    })
    const third = await write('The warehouse is in Metz.', { supersedes: second.id })
    expect(await list({ q: 'warehouse Ghent Lille' })).toMatchObject([{ id: third.id }])
    await rig.api.ok('DELETE', `/agents/helper/memories/${third.id}`)
    expect(await list({ q: 'warehouse' })).toEqual([])
    const entries = [...(await auditOf(first.id)), ...(await auditOf(third.id))]
    expect(entries.map(({ what }) => what).sort()).toEqual([
      'memory.forgotten',
      'memory.replaced',
      'memory.written',
      'memory.written',
    ])
    expect(JSON.stringify(entries)).not.toContain('warehouse')
  })

  test('lets one of two corrections at once win', async () => {
    const { id } = await write('The ferry leaves at six.')
    const correct = (text: string) => rig.api.request('PATCH', `/agents/helper/memories/${id}`, { text })
    const answers = await Promise.all([
      correct('The ferry leaves at seven.'),
      correct('The ferry leaves at ten.'),
    ])
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 404])
    expect(await texts('ferry')).toHaveLength(1)
  })

  test('tells the model when it is full, and still lets it supersede, correct and forget', async () => {
    const use = (tool: string, input: object) => call(rig.api, tool, input, { agent: 'small', user: 'ann' })
    const first = idIn(await use('memory_write', { text: 'Ann likes tea.' }))
    expect(await use('memory_write', { text: 'Ann likes tea.' })).toContain('Already')
    expect(await use('memory_write', { text: 'Ann likes jam.' })).toContain('full')
    const second = idIn(await use('memory_write', { text: 'Ann likes jam.', supersedes: first }))
    const third = idIn(await use('memory_correct', { id: second, text: 'Ann likes ham.' }))
    expect(await texts('Ann', 'small')).toEqual(['Ann likes ham.'])
    expect(await use('memory_forget', { id: third })).toBe('Forgotten.')
    expect(await list({}, 'small')).toEqual([])
  })

  test('refuses bad input by name, and stores what Postgres cannot as it does elsewhere', async () => {
    const { id } = await write('A channel’s fact.', { audience: 'channel:one' })
    const bad = [
      { text: ' ' },
      { text: 'x'.repeat(4001) },
      { audience: 'all' },
      { audience: 'person:ann' },
      { audience: 'channel:' },
      { supersedes: id },
    ]
    for (const fields of bad) {
      const { status, body } = await rig.api.request('POST', '/agents/helper/memories', {
        text: 'x',
        ...fields,
      })
      expect([status, body.detail.split(':')[0]]).toEqual([400, Object.keys(fields)[0]])
    }
    await write(`nul\0byte \ud800 ${'z'.repeat(3000)}`)
    expect(await texts('nul')).toEqual([`nul\ufffdbyte \ufffd ${'z'.repeat(3000)}`])
  })
})
