import { once } from 'node:events'
import { createServer } from 'node:http'
import { afterAll, describe, expect, test } from 'vitest'
import { BOT } from '../rig/slack-workspace.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { deliveriesOf, shows, turnsOf, untilQuiet, useSlack } from './rig.ts'

const tools = await startToolServer()
afterAll(tools.close)
const parts = () => ({
  tools: { chart: tools.tool('chart', { effect: 'read' }) },
  agents: { helper: { tools: { allow: ['delegate', 'chart'] } } },
})

describe.for([
  ['Socket Mode', {}],
  ['the Events API', { mode: 'events' }],
] as const)('what arrives by %s', ([, mode]) => {
  const { slack, rig } = useSlack(mode)

  test('a mention is answered in its thread, where a follow-up needs no mention', async () => {
    const question = await slack.mention('hello')
    await shows(slack, question, 're: hello')
    await slack.say('and more', { thread_ts: question.ts })
    await shows(slack, question, 're: hello', 're: and more')
    expect(slack.shownIn('C1')).toEqual([])
  })

  test('a DM is answered in the DM', async () => {
    await slack.say('in private', { channel: 'DUANN' })
    await shows(slack, 'DUANN', 're: in private')
  })

  test('only a retry, or both copies of a post in either order or at once, make one turn', async () => {
    const orders = {
      retry: (post) => slack.deliver(post, 'message', 2),
      forward: (post) => slack.deliver(post).then(() => slack.deliver(post, 'app_mention')),
      backward: (post) => slack.deliver(post, 'app_mention').then(() => slack.deliver(post)),
      together: (post) => Promise.all([slack.deliver(post, 'app_mention'), slack.deliver(post)]),
    }
    for (const [text, deliver] of Object.entries(orders)) {
      const post = slack.write(`<@${BOT.user}> ${text}`)
      await deliver(post)
      await untilQuiet(rig.api)
      expect(slack.shownIn(post)).toEqual([`re: ${text}`])
      expect(rig.model.callsWith(text)).toHaveLength(1)
    }
  })

  test('chatter, edits, unlisted channels and bots that answer with a mention start nothing', async () => {
    const question = await slack.mention('ping')
    await shows(slack, question, 're: ping')
    await untilQuiet(rig.api)
    const before = (await turnsOf(rig.api)).length
    await slack.mention('pong', { thread_ts: question.ts, user: 'UOTHER', bot_id: 'BOTHER' })
    await slack.mention('pong', {
      thread_ts: question.ts,
      user: undefined,
      bot_id: 'B2',
      subtype: 'bot_message',
    })
    await slack.deliver(slack.postsIn(question)[0])
    await slack.say('lunch?')
    await slack.mention('elsewhere', { channel: 'C2' })
    await slack.mention('edited', { subtype: 'message_changed' })
    expect(await turnsOf(rig.api)).toHaveLength(before)
  })

  test('the slash command answers its sender alone, and !stop works in a thread', async () => {
    expect(await slack.slash('Status')).toEqual({
      response_type: 'ephemeral',
      text: expect.stringContaining('helper is idle'),
    })
    expect((await slack.slash('stop `0123ABCD`')).text).toContain('`0123abcd` is not an id')
    expect((await slack.slash('what')).text).toMatch(/\/turnkeep stop: Cancel.*!stop/s)
    expect((await slack.slash('new', { channel_id: 'C2' })).text).toContain('no access')

    const held = rig.model.hold('endless')
    const question = await slack.mention('endless')
    const call = await held.next()
    await slack.say('!stop', { thread_ts: question.ts })
    await call.closed
    await shows(slack, question, 'Stopped.')
  })

  test('the slash command in a channel stops its sender’s last thread', async () => {
    const held = rig.model.hold('endless too')
    await slack.mention('endless too', { user: 'UBOB' })
    const call = await held.next()
    expect((await slack.slash('stop', { channel_id: 'C1', user_id: 'UBOB' })).text).toBe('Stopped.')
    await call.closed
  })
})

describe('what the model is given, and what it posts', () => {
  const { slack, rig } = useSlack({ drafts: false }, parts)
  const lastPrompt = () => JSON.stringify(rig.model.calls.at(-1)?.raw.messages)

  test('Slack’s links, names and entities become plain Markdown', async () => {
    slack.names.UCAT = 'Cat'
    const text =
      'a &lt; b, <https://example.com/?a=1&amp;b=2|this>, <http://example.org|example.org>, <#C9|ops>'
    const question = await slack.mention(text, { user: 'UCAT' })
    await shows(slack, question, expect.anything())
    expect(rig.model.calls.at(-1)?.unanswered).toEqual([
      'a < b, [this](https://example.com/?a=1&b=2), example.org, #ops',
    ])
    // A name that comes late is there for the next message.
    await slack.say('who?', { user: 'UCAT', thread_ts: question.ts })
    await shows(slack, question, expect.anything(), 're: who?')
    expect(lastPrompt()).toContain('Cat')
  })

  test('a mention in an old thread brings its earlier messages, over several pages', async () => {
    const alert = slack.write('', { user: undefined, bot_id: 'BMON', attachments: [{ title: 'Disk full' }] })
    for (let count = 1; count <= 60; count++) slack.write(`remark ${count}.`, { thread_ts: alert.ts })
    await slack.mention('why?', { thread_ts: alert.ts })
    await shows(slack, alert, expect.stringContaining('why?'))
    expect(lastPrompt()).toMatch(/The bot .*Disk full.*remark 12\..*remark 60\./)
    expect(lastPrompt()).not.toContain('remark 11.')
  })

  test('two threads queue up and a child ends late, and each reply goes to its own thread', async () => {
    const [child, slow] = [rig.model.hold('dig'), rig.model.hold('slow')]
    rig.model.script('research', (call) =>
      call.results.length > 0
        ? call.reply('Started.')
        : call.callTools(['delegate', { task: 'dig', wait: false }]),
    )
    const first = await slack.mention('research')
    await shows(slack, first, 'Started.')
    const second = await slack.mention('slow')
    const call = await slow.next()
    await slack.say('queued', { thread_ts: second.ts })
    ;(await child.next()).reply('buried treasure')
    await shows(slack, first, 'Started.', expect.stringContaining('buried treasure'))
    call.reply('At last.')
    await shows(slack, second, 'At last.', 're: queued')
  })

  test('a long code block with emoji at the cuts arrives whole, in parts that fit', async () => {
    const code = `${'🙂x'.repeat(1500)}\n${'let a = "🙂"\n'.repeat(120)}end`
    rig.model.script('code', (call) => call.reply(`\`\`\`js\n${code}\n\`\`\``))
    const question = await slack.mention('code')
    await untilQuiet(rig.api)
    const parts = slack.shownIn(question)
    expect(parts.length).toBeGreaterThan(1)
    for (const part of parts) expect(part).toMatch(/^```\n[^`\p{Cs}]+\n```$/u)
    expect(parts.join('').replace(/```|\n/g, '')).toBe(code.replaceAll('\n', ''))
  })

  test('a reply that Slack always refuses is a dead letter, and the next is delivered', async () => {
    slack.fail('chat.postMessage', { error: 'restricted_action' }, { when: ({ text }) => text === 're: A' })
    const held = rig.model.hold('A')
    const question = await slack.mention('A')
    const call = await held.next()
    await slack.say('B', { thread_ts: question.ts })
    call.reply()
    await shows(slack, question, 're: B')
    expect(await deliveriesOf(rig.api, 'dead')).toMatchObject([
      { error: 'Slack refused chat.postMessage: restricted_action.' },
    ])
  })

  test.for([
    ['its answer is lost', 'lose', 1],
    ['Slack answers 503', { status: 503 }, 2],
    ['Slack reports an internal error', { error: 'internal_error' }, 2],
  ] as const)('a post is looked for, and appears once, when %s', async ([name, fault, tries]) => {
    const isIt = ({ text }) => text === `re: ${name}`
    slack.fail('chat.postMessage', fault, { times: 1, when: isIt })
    const question = await slack.mention(name)
    await untilQuiet(rig.api)
    expect(slack.shownIn(question)).toEqual([`re: ${name}`])
    expect(slack.callsOf('chat.postMessage').filter(({ args }) => isIt(args))).toHaveLength(tries)
    expect(slack.callsOf('conversations.replies').at(-1)?.args.ts).toBe(question.ts)
  })

  const fileAt = (path: string, fields: object = {}) => ({
    id: 'F9',
    name: 'notes.txt',
    mimetype: 'text/plain',
    url_private: slack.url + path,
    ...fields,
  })
  const share = async (text: string, ...files: object[]) => {
    const question = await slack.mention(text, { subtype: 'file_share', files })
    await untilQuiet(rig.api)
    return slack.shownIn(question).join('\n')
  }

  test('a file comes in, through a redirect or by its id alone', async () => {
    slack.downloads['/moved'] = { location: '/notes' }
    slack.downloads['/notes'] = { type: 'text/plain', body: 'the launch is on Monday' }
    slack.files.F8 = fileAt('/notes')
    for (const file of [fileAt('/moved'), { id: 'F8', mimetype: 'text/plain' }]) {
      await share('read this', file)
      const [, id] = /Artifact ([\w-]+)/.exec(lastPrompt()) ?? []
      expect(atob((await rig.api.ok('GET', `/artifacts/${id}`)).data)).toBe('the launch is on Monday')
    }
  })

  test('a file on another host is never asked for, and the message is answered without it', async () => {
    let requests = 0
    const elsewhere = createServer((_, response) => response.end(String(++requests))).listen(0, '127.0.0.1')
    await once(elsewhere, 'listening')
    const url = `http://127.0.0.1:${elsewhere.address().port}/file`
    slack.downloads['/away'] = { location: url }
    const shown = await share('and these', fileAt('', { url_private: url }), fileAt('/away'))
    elsewhere.close()
    expect(shown).toMatch(/left out.*which is not Slack.*left out.*which is not Slack/s)
    expect(shown).toContain('re: and these')
    expect(requests).toBe(0)
  })

  test('Slack’s sign-in page is not taken for the file', async ({ onTestFinished }) => {
    const { scopes } = slack
    onTestFinished(() => void Object.assign(slack, { scopes }))
    slack.scopes = scopes.filter((scope) => scope !== 'files:read')
    slack.downloads['/private'] = { type: 'text/plain', body: 'private' }
    expect(await share('no scope', fileAt('/private'))).toContain('needs files:read')
  })

  test('a tool’s file goes out after the reply, once though Slack’s answer is lost', async () => {
    const bytes = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 255])
    tools.script('chart', ({ response }) =>
      response.writeHead(200, { 'content-type': 'image/png' }).end(bytes),
    )
    rig.model.script('draw', (call) =>
      call.results.length > 0 ? call.reply('Here.') : call.callTools(['chart', { order: 'chart' }]),
    )
    slack.fail('files.completeUploadExternal', 'lose', { times: 1 })
    const question = await slack.mention('draw')
    await untilQuiet(rig.api)
    expect(slack.postsIn(question)).toMatchObject([{ text: 'Here.' }, { files: [{ id: 'F1' }] }])
    expect([...slack.uploads.values()].map(({ data }) => data)).toEqual([bytes])
  })
})
