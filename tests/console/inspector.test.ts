import type { Page } from 'playwright-core'
import { afterAll, expect, test } from 'vitest'
import {
  eventually,
  expectAccessible,
  gone,
  inBrowser,
  openConsole,
  seen,
  useServer,
} from '../rig/browser.ts'
import { hasPostgres } from '../rig/databases.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { createWebhook } from '../rig/webhooks.ts'
import { lengthen } from './long-conversation.ts'

const shop = await startToolServer()
afterAll(shop.close)

const link = (page: Page, name: string | RegExp) => page.getByRole('link', { name, exact: true })
const region = (page: Page, name: string | RegExp) => page.getByRole('region', { name, exact: true })
const step = (page: Page, hasText: string | RegExp) =>
  region(page, 'Timeline').getByRole('listitem').filter({ hasText })

inBrowser('the conversation inspector', () => {
  const rig = useServer({
    provider: { models: { 'test-model': { price: { input: 100, output: 200 } } } },
    agents: {
      helper: {
        instructions: 'You look after orders.',
        tools: { allow: ['lookup', 'delegate'], ask: ['refund'] },
      },
      triage: {},
    },
    tools: { lookup: shop.tool('lookup', { effect: 'read' }), refund: shop.tool('refund') },
  })

  test('marks the figures of a call that was cut off as estimates', async () => {
    const held = rig.model.hold('Write a long report')
    const turn = await rig.api.send('Write a long report')
    await held.next()
    const page = await openConsole(rig.api, `/conversations/${turn.conversationId}`)
    await seen(step(page, 'test-model'))
    await rig.api.ok('POST', `/turns/${turn.turnId}/cancel`)
    await seen(page.getByText(/of these tokens are estimated/))
    await seen(step(page, /≈\d+≈\$/))
  })

  test('follows a turn with tools, an approval and a child, down to what the model saw', async () => {
    const markup = '<img src=x onerror=alert(1)> shipped'
    shop.script('A-17', (request) => request.answer(markup))
    const text = plan(
      rig.model,
      [['lookup', { order: 'A-17' }]],
      [['refund', { order: 'B-2' }]],
      [['delegate', { task: 'Tell the customer' }]],
    )
    const turn = await rig.api.send(text)
    const approval = await approvalOf(rig.api, turn)
    const page = await openConsole(rig.api, '/conversations')
    await link(page, text).click()
    await seen(step(page, 'Approval of refund').getByText('Pending'))

    await decide(rig.api, approval, 'approve')
    await ended(rig.api, turn)
    await seen(region(page, 'Reply'))
    for (const name of ['Attempt 1', 'Attempt 2', 'Waiting for approval', 'Child: helper'])
      await seen(step(page, name))
    // Four calls, of 11 tokens in at $100 a million and 7 out at $200.
    expect(await page.getByRole('definition').allInnerTexts()).toEqual([
      expect.any(String),
      '4',
      '44',
      '28',
      '$0.01',
    ])
    await seen(page.getByText('spent another 18 tokens · $0.0025'))

    await step(page, /^lookup/)
      .locator('summary')
      .click()
    await seen(page.getByRole('group', { name: 'Arguments' }).getByText('A-17'))
    await seen(page.getByRole('group', { name: 'Result' }).getByText(markup))
    await step(page, 'test-model').nth(1).locator('summary').click()
    await seen(page.getByRole('group', { name: 'Response' }).getByText('refund({"order":"B-2"})'))
    expect(await page.locator('main img').count()).toBe(0)
    await expectAccessible(page)

    await link(page, 'What the model saw').click()
    await page.waitForURL(/calls/)
    await page.reload()
    await seen(region(page, 'Instructions').getByText('You look after orders.'))
    await seen(region(page, 'Messages (3)').getByText(markup))
    await expectAccessible(page)

    await link(page, 'Children').click()
    await seen(page.getByText('Together they spent 90 tokens'))
    await expectAccessible(page)
    await link(page, /Tell the customer/).click()
    await seen(region(page, 'Input').getByText('Tell the customer'))
    await link(page, 'Parent').click()
    await seen(step(page, 'Child: helper'))

    await page.goto('/conversations?surface=child')
    await seen(link(page, /Tell the customer/))
  })

  test('filters and searches every surface, and keeps that in the URL', async () => {
    await rig.api.ask('Where is the walrus?')
    const hook = await createWebhook(rig.api, { agent: 'triage' })
    await hook.post({})
    const page = await openConsole(rig.api, '/conversations')
    const rows = page.getByRole('table').getByRole('link')
    await seen(link(page, 'Where is the walrus?'))
    await expectAccessible(page)

    await page.getByLabel('Surface').selectOption('webhook')
    await eventually(() => rows.allInnerTexts()).toEqual([hook.name])
    await page.getByLabel('Agent').selectOption('helper')
    await page.getByRole('button', { name: 'Clear filters' }).click()
    await page.getByRole('searchbox').fill('WALRUS')
    await page.waitForURL(/\?q=WALRUS$/)
    await page.reload()
    await eventually(() => rows.allInnerTexts()).toEqual(['Where is the walrus?'])
  })

  test('shows conversation state, which an operator changes and a viewer only reads', async () => {
    const { conversationId } = await rig.api.ask('Remember this')
    await rig.api.ask('/compact', { conversationId })
    const page = await openConsole(rig.api, `/conversations/${conversationId}/state`)
    await seen(region(page, 'Summary').getByText('A summary.'))
    await page.getByRole('button', { name: 'Pin a fact' }).click()
    await page.getByLabel('Key').fill('plan')
    await page.getByLabel('Value').fill('Enterprise')
    await page.getByRole('button', { name: 'Save' }).click()
    await gone(page.getByRole('dialog'))
    await seen(region(page, 'Pinned facts').getByText('Enterprise'))
    await expectAccessible(page)

    const viewer = await openConsole(await rig.api.as('viewer'), `/conversations/${conversationId}/state`)
    await seen(viewer.getByText('Enterprise'))
    expect(await viewer.getByRole('main').getByRole('button').count()).toBe(0)
    await page.getByRole('button', { name: 'Unpin plan' }).click()
    await gone(viewer.getByText('Enterprise'))

    const personal = await rig.api.ask('My own matter', { user: 'ana' })
    await viewer.goto(`/conversations/${personal.conversationId}`)
    await seen(viewer.getByText('This does not exist, or you may not see it'))
  })

  test('cancels a turn that is running', async () => {
    const held = rig.model.hold('Take your time')
    const turn = await rig.api.send('Take your time')
    await held.next()
    const page = await openConsole(rig.api, `/conversations/${turn.conversationId}`)
    await page.getByRole('button', { name: 'Cancel turn' }).click()
    await page.getByRole('dialog').getByRole('button', { name: 'Cancel turn' }).click()
    await seen(page.getByRole('group', { name: 'Turn', exact: true }).getByText('Cancelled'))
    expect((await rig.api.turn(turn)).status).toBe('cancelled')
  })

  test.skipIf(!hasPostgres)(
    'reads only the end of a conversation of 10,000 events, and the rest on demand',
    async () => {
      const { conversationId } = await rig.api.ask('first')
      await lengthen(rig.database.url, conversationId, 10_000)
      const { lastSeq } = await rig.api.ok('GET', `/conversations/${conversationId}`)
      expect(lastSeq).toBeGreaterThan(10_000)

      const page = await openConsole(rig.api, '/conversations')
      const sizes: Promise<number>[] = []
      page.on('requestfinished', (request) => {
        if (request.url().includes('/api/'))
          sizes.push(request.response().then(async (answer) => (await answer.body()).length))
      })
      await page.locator(`[href$="${conversationId}"]`).click()
      await seen(region(page, 'Timeline'))
      const turns = page.getByRole('navigation', { name: 'Turns' }).getByRole('link')
      expect(await turns.count()).toBe(30)
      expect(Math.max(...(await Promise.all(sizes)))).toBeLessThan(20_000)
      await page.getByRole('button', { name: 'Show more' }).click()
      await eventually(() => turns.count()).toBe(60)

      const range = (to: number) =>
        page.getByText(`Events ${(to - 99).toLocaleString('en')} to ${to.toLocaleString('en')} of`)
      await link(page, 'Transcript').click()
      await seen(range(lastSeq))
      await link(page, 'Older').click()
      await seen(range(lastSeq - 100))
      await expectAccessible(page)
      await link(page, 'Newer').click()
      await seen(range(lastSeq))
    },
  )
})
