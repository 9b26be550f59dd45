import { readFileSync } from 'node:fs'
import { afterAll, expect, test } from 'vitest'
import {
  eventually,
  expectAccessible,
  gone,
  inBrowser,
  openConsole,
  PHONE,
  seen,
  useServer,
} from '../rig/browser.ts'
import { hasPostgres } from '../rig/databases.ts'
import { plan } from '../rig/plans.ts'
import { runSql } from '../rig/postgres.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { chatOn } from './chat-page.ts'

const shop = await startToolServer()
afterAll(shop.close)

inBrowser('the chat', () => {
  const rig = useServer({
    agents: { helper: { tools: { allow: ['lookup', 'ask_user'], ask: ['refund'] } }, writer: {} },
    tools: { lookup: shop.tool('lookup'), refund: shop.tool('refund') },
    limits: { attachmentBytes: 1000 },
  })
  const open = async (path = '/chat', api = rig.api, options = {}) =>
    chatOn(await openConsole(api, path, options))

  test('sends the browser’s time zone with a message', async () => {
    const { say, transcript } = await open('/chat', rig.api, { timezoneId: 'Pacific/Auckland' })
    await say('what day is it here')
    await seen(transcript.getByText('re: what day is it here'))
    expect(JSON.stringify(rig.model.callsWith('what day is it here')[0].raw)).toContain(
      'Pacific/Auckland (UTC+1',
    )
  })

  test('shows what became of a call whose outcome was unknown, and withdraws its repeat', async () => {
    shop.script('lost', (request) => request.answer('no', 502))
    const looking = () => plan(rig.model, [['lookup', { order: 'lost' }]])
    const { conversationId, id } = await rig.api.ask(looking())
    await rig.api.ask(looking(), { conversationId })
    const { page, transcript } = await open(`/chat/${conversationId}`)
    await seen(transcript.getByText('Outcome unknown', { exact: true }))
    await seen(transcript.getByText('whose outcome is unknown'))

    const [action] = (await rig.api.ok('GET', `/actions?turnId=${id}`)).items
    await rig.api.ok('POST', `/actions/${action.id}/resolution`, { outcome: 'succeeded' })
    await seen(transcript.getByText('An operator has checked: it succeeded.'))
    await gone(transcript.getByText('Outcome unknown', { exact: true }))
    await gone(transcript.getByRole('button', { name: 'Approve' }))
    await expectAccessible(page)
  })

  test('streams a reply as Markdown, and finds, renames and archives the conversation', async () => {
    const held = rig.model.hold('Show me code')
    const { page, say, transcript, list, button } = await open('/')
    await page.getByRole('combobox', { name: 'Agent' }).selectOption('writer')
    await expectAccessible(page)
    await say('Show me code')
    const call = await held.next()
    call.say('Here is **some**')
    await seen(transcript.locator('strong', { hasText: 'some' }))
    call.reply('\n\n```js\nconst zebra = 1\n```')
    await seen(transcript.locator('.hljs-keyword', { hasText: 'const' }))
    await gone(button('Stop'))
    await expectAccessible(page)

    await rig.api.ask('another matter')
    await seen(list.getByText('another matter'))
    await list.getByRole('searchbox').fill('ZEBRA')
    await gone(list.getByText('another matter'))
    await seen(list.getByRole('link', { name: /Show me code.*writer/ }))

    await button('Options for this conversation').click()
    await page.getByRole('menuitem', { name: 'Rename' }).click()
    await page.getByLabel('Title').fill('Stripes')
    await button('Save').click()
    await seen(page.getByRole('heading', { name: 'Stripes' }))
    await button('Options for this conversation').click()
    await page.getByRole('menuitem', { name: 'Archive' }).click()
    await seen(list.getByText('Nothing found'))
    await button('Show the archive').click()
    await seen(list.getByText('Stripes'))
  })

  test('folds a tool call into a line, and takes an approval and an answer inline', async () => {
    shop.script('A-1', (request) => request.answer('shipped on Monday'))
    const { page, say, transcript, button, texts } = await open()
    await say(
      plan(
        rig.model,
        [['lookup', { order: 'A-1' }]],
        [['refund', { order: 'A-2' }]],
        [['ask_user', { question: 'Which card?', options: ['Visa', 'Amex'] }]],
      ),
    )
    await seen(button('Approve once'))
    expect(await transcript.innerText()).not.toContain('A-1')
    await transcript.locator('summary', { hasText: 'lookup' }).click()
    await seen(transcript.getByText('"A-1"'))
    await expectAccessible(page)
    expect(shop.requestsFor('A-2')).toEqual([])

    await button('Approve once').click()
    await button('Amex').click()
    await eventually(async () => (await texts()).slice(1)).toEqual([
      'Amex',
      expect.stringMatching(/shipped on Monday.*done.*Amex/s),
    ])
    expect(await button('Visa').count()).toBe(0)
    expect(shop.requestsFor('A-2')).toHaveLength(1)
  })

  test('shows queued messages, withdraws one, and puts another after the reply that it waited for', async () => {
    const held = rig.model.hold('slow')
    const { say, queue, button, texts } = await open()
    await say('slow')
    const call = await held.next()
    await say('never mind')
    await seen(queue.getByText('never mind'))
    await button('Withdraw').click()
    await gone(queue)
    await say('next')
    await seen(queue.getByText('next'))
    call.reply('at last')
    await eventually(texts).toEqual(['slow', 'never mind', 'at last', 'next', 're: next'])
    await gone(queue)
  })

  test('steers, stops and retries a turn', async () => {
    const held = rig.model.hold('plan a trip')
    const { box, say, queue, button, texts, transcript } = await open()
    await say('plan a trip')
    const first = await held.next()
    await box.fill('by train')
    await button('Steer').click()
    await seen(queue.getByText('by train'))
    first.callTools(['lookup', { order: 'trip' }])
    const second = await held.next()
    expect(second.unanswered).toEqual(['plan a trip', 'by train'])

    second.say('Half a thought')
    await seen(transcript.getByText('Half a thought'))
    await button('Stop').click()
    await seen(transcript.getByText('Stopped by owner'))
    rig.model.script('plan a trip', (call) => call.reply('Take the 9:15.'))
    rig.model.script('plan a trip\n\nby train', (call) => call.reply('Take the 9:15.'))
    await button('Retry').click()
    await eventually(texts).toEqual(['plan a trip', 'by train', 'plan a trip\n\nby train', 'Take the 9:15.'])
  })

  test('keeps a draft’s files through a reload, and gives a refused message back', async () => {
    const { page, box, button, transcript } = await open()
    const attach = (name: string, text: string) =>
      page
        .locator('input[type=file]')
        .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) })
    await attach('notes.txt', '你好')
    await seen(button('Remove notes.txt'))
    await attach('huge.txt', 'x'.repeat(12_000_000))
    await seen(button('Remove huge.txt'))
    await box.fill('Read these')
    await page.reload()
    await button('Send').click()

    await seen(page.getByRole('alert').filter({ hasText: 'Not sent.' }))
    await button('Edit').click()
    expect(await box.inputValue()).toBe('Read these')
    await button('Remove huge.txt').click()
    await button('Send').click()
    const download = page.waitForEvent('download')
    await transcript.getByRole('link', { name: /notes.txt/ }).click()
    expect(readFileSync(await (await download).path(), 'utf8')).toBe('你好')
  })

  test('keeps a user to the chat, and out of others’ conversations', async () => {
    const [ada, bo] = [await rig.api.as('user', { user: 'ada' }), await rig.api.as('user', { user: 'bo' })]
    const secret = await bo.ask('my salary')
    await ada.ask('my parcel')
    const { page, list, say, transcript, button, box } = await open('/', ada)
    await seen(list.getByText('my parcel'))
    expect(await page.locator('a[href^="/"]:not([href^="/chat"])').count()).toBe(0)
    expect(await page.content()).not.toContain('my salary')

    await say(plan(rig.model, [['lookup', { order: 'B-1' }]], [['refund', { order: 'B-2' }]]))
    await seen(transcript.getByText('Someone else decides this'))
    await seen(transcript.getByText('lookup'))
    expect(await button('Approve once').count()).toBe(0)
    await expectAccessible(page)

    await page.goto(`/chat/${secret.conversationId}`)
    await seen(page.getByText('This does not exist, or you may not see it'))
    expect(await page.content()).not.toContain('my salary')
    expect(await box.count()).toBe(0)
    for (const path of ['/inbox', `/conversations/${secret.conversationId}`, '/overview']) {
      await page.goto(path)
      await seen(page.getByRole('heading', { name: 'There is no such page' }))
    }
  })

  test('shows hostile Markdown as text, and fetches nothing for it', async () => {
    const bait = `${shop.url}/bait`
    const hostile = [
      '<script>window.owned = 1</script>',
      `<img src="${bait}" onerror="window.owned = 1"> <iframe src="${bait}"></iframe>`,
      '[script](javascript:window.owned=1) [mixed](JaVa&#x53;cript:window.owned=1) <javascript:window.owned=1>',
      '[data](data:text/html,x) [inward](/api/v1/tokens) ![inline](data:image/svg+xml,x)',
      `![chart](${bait}?secret=1) [plain](${bait})`,
      '```"><img src=x onerror=window.owned=1>\n</code><b>code</b>\n```',
    ].join('\n\n')
    rig.model.script(hostile, (call) => call.reply(hostile))
    const { page, say, transcript } = await open()
    const requested: string[] = []
    page.on('request', (request) => requested.push(new URL(request.url()).origin))
    await say(hostile)
    const reply = transcript.getByRole('article', { name: 'Reply' })
    await seen(reply.getByText('<b>code</b>'))

    expect(await reply.innerText()).toContain('<script>window.owned = 1</script>')
    expect(await page.locator('main').locator('script, img, iframe, b').count()).toBe(0)
    expect(await transcript.locator('a').evaluateAll((links) => links.map((link) => link.href))).toEqual([
      `${bait}?secret=1`,
      bait,
    ])
    await reply.getByText('script mixed').click()
    expect(await page.evaluate('window.owned')).toBeUndefined()
    expect(new Set(requested)).toEqual(new Set([rig.api.url]))
  })

  test('shows a reply that is nested too deeply to parse, and the rest of the conversation', async () => {
    rig.model.script('nest', (call) => call.reply(`${'>'.repeat(5000)} bottom`))
    const { say, transcript } = await open()
    await say('nest')
    await seen(transcript.getByText('bottom'))
    await say('still there?')
    await seen(transcript.getByText('re: still there?'))
  })

  test.skipIf(!hasPostgres)(
    'reads and renders only the end of 10,000 events, and the rest on demand',
    async () => {
      const { conversationId } = await rig.api.ask('first')
      await runSql(
        rig.database.url,
        `with added as (
        insert into turnkeep.events (workspace_id, conversation_id, seq, turn_id, type, version, data, size)
        select workspace_id, conversation_id, last_seq + n, gen_random_uuid(), type, version,
          jsonb_build_object('text', 'Reply ' || n), size
        from turnkeep.events join (select id, last_seq from turnkeep.conversations) as c on id = conversation_id,
          generate_series(1, 10000) as n
        where conversation_id = $1 and type = 'message.assistant')
      update turnkeep.conversations set last_seq = last_seq + 10000 where id = $1`,
        [conversationId],
      )
      const { page, transcript, texts, list, button } = await open()
      const reads: string[] = []
      page.on('request', (request) =>
        reads.push(...(/(tail|events)\?.*/.exec(request.url())?.slice(0, 1) ?? [])),
      )
      await list.locator(`[href$="${conversationId}"]`).click()
      const isInView = (text: string) =>
        transcript.getByText(text, { exact: true }).evaluate((row) => {
          const { x, y } = row.getBoundingClientRect()
          return document.elementFromPoint(x + 2, y + 2) === row
        })
      await eventually(() => isInView('Reply 10000')).toBe(true)
      const { lastSeq } = await rig.api.ok('GET', `/conversations/${conversationId}`)
      await eventually(() => reads.toSorted()).toEqual([
        'events?after=0&limit=1',
        `events?after=${lastSeq}`,
        'tail?limit=200',
      ])
      expect((await texts()).length).toBeLessThan(40)

      await transcript.evaluate((frame) => frame.scrollTo({ top: 0 }))
      await eventually(texts).toContain('Reply 9800')
      await eventually(() => isInView('Reply 9801')).toBe(true)
      await button('Go to the latest message').click()
      await eventually(() => isInView('Reply 10000')).toBe(true)
    },
  )

  test('works on a phone, in the dark and in Chinese', async () => {
    await rig.api.ask('旧对话')
    const { page, button } = await open('/chat', rig.api, { ...PHONE, locale: 'zh-CN', colorScheme: 'dark' })
    await button('你的对话').tap()
    await page.getByRole('link', { name: /旧对话/ }).tap()
    await page.getByRole('textbox', { name: '消息' }).fill('你好')
    await button('发送').tap()
    await seen(page.getByText('re: 你好'))
    await expectAccessible(page)
  })

  test('puts what is typed right after a click into the conversation that was clicked', async () => {
    await rig.api.ask('an earlier matter')
    const { box, list, transcript } = await open()
    await seen(box)
    await list.getByRole('link', { name: /an earlier matter/ }).evaluate(async (link: HTMLElement) => {
      link.click()
      // React has drawn all that it takes for urgent by now, and no other task has run.
      await Promise.resolve()
      document.querySelector('textarea').focus()
      document.execCommand('insertText', false, 'quick')
    })
    await seen(transcript.getByText('re: an earlier matter'))
    expect(await box.inputValue()).toBe('quick')
  })

  test('can be installed as an app', async () => {
    const { page, box } = await open()
    await seen(box)
    const browser = await page.context().newCDPSession(page)
    const { installabilityErrors } = await browser.send('Page.getInstallabilityErrors')
    expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([])
    expect(await browser.send('Page.getAppManifest')).toMatchObject({
      errors: [],
      manifest: { name: 'Turnkeep', display: 'kStandalone' },
    })
  })
})
