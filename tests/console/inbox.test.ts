import type { Page } from 'playwright-core'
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
import { actionsOf, approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'

const shop = await startToolServer()
afterAll(shop.close)
const platform = await startTestChat()
afterAll(platform.close)

const group = (page: Page, name: string) => page.getByRole('region', { name, exact: true })
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })

inBrowser('the inbox', () => {
  const rig = useServer({
    agents: { helper: { tools: { ask: [{ tool: 'refund', always: ['order'] }] } } },
    tools: { refund: shop.tool('refund') },
    surfaces: { chat: platform.config() },
  })
  async function ask(order: string, more = {}) {
    const text = plan(rig.model, [['refund', { order, ...more }]])
    const turn = await rig.api.send(text, { user: 'ada' })
    return { ...turn, text, approval: await approvalOf(rig.api, turn) }
  }

  test('approvals are read and decided by keyboard alone, and each shows its real outcome', async () => {
    const [always, denied, once] = [
      await ask('K-3', { amount: 5 }),
      await ask('K-2', { note: 'fine\ufe00' }),
      await ask('K-1'),
    ]
    const held = shop.hold('K-1')
    const page = await openConsole(rig.api, '/inbox')
    const [item, outcome] = [page.getByRole('article'), group(page, 'Outcome')]
    await seen(page.getByTitle('3 to look at'))
    await eventually(() => group(page, 'Approvals').getByRole('link').count()).toBe(3)
    await page.keyboard.press('a')
    await page.keyboard.press('j')
    for (const fact of ['"K-1"', 'ada · User', once.text, once.approval.why, /\dh left$/])
      await seen(item.getByText(fact))
    await expectAccessible(page)

    // What was meant for another window opens the dialog at most.
    const dialog = page.getByRole('dialog')
    await page.keyboard.press('a')
    await seen(dialog.getByText('"K-1"'))
    await seen(dialog.locator(':focus'))
    await page.keyboard.type('nd a word\n')
    await expectAccessible(page)
    expect(await rig.api.ok('GET', `/approvals/${once.approval.id}`)).toMatchObject({ status: 'pending' })
    await dialog.getByRole('button', { name: 'Approve once' }).press('Enter')
    const request = await held.next()
    await seen(outcome.getByText('Running'))
    await page.keyboard.press('a')
    request.answer('The card has expired.', 422)
    await seen(outcome.getByText('Failed', { exact: true }))
    await seen(outcome.getByText('The card has expired.'))
    await seen(group(page, 'Earlier approvals').getByText('Failed'))
    expect(await group(page, 'Earlier approvals').getByRole('link').count()).toBe(1)

    await page.keyboard.press('j')
    await seen(item.getByText('"K-2"'))
    await seen(item.getByText('"fine\\ufe00"'))
    await expectAccessible(page)
    // The second half of a double click does not approve.
    await button(page, 'Approve once').dispatchEvent('click', { detail: 2 })
    await page.keyboard.press('d')
    await seen(page.getByLabel('Reason').and(page.locator(':focus')))
    await expectAccessible(page)
    await page.keyboard.type('a duplicate, ask Jack\n')
    expect((await ended(rig.api, denied)).reply).toContain('a duplicate, ask Jack')
    expect(shop.requestsFor('K-2')).toEqual([])
    await seen(page.getByTitle('1 to look at'))

    await page.keyboard.press('j')
    await seen(item.getByText('"K-3"'))
    await page.keyboard.press('Shift+A')
    await seen(page.getByRole('dialog').getByText('"K-3"'))
    await seen(page.getByText('Any value will pass for: amount'))
    await page.getByRole('dialog').getByRole('button', { name: 'Approve always' }).press('Enter')
    expect((await ended(rig.api, always)).reply).toBe('done')
    expect((await rig.api.ok('GET', '/grants')).items).toMatchObject([{ input: { order: 'K-3' } }])
    await seen(page.getByText('Nothing needs you'))
  })

  test('on a phone, an approved action that ends unknown is resolved', async () => {
    shop.script('P-1', (request) => request.answer('', 502))
    const turn = await ask('P-1')
    const page = await openConsole(rig.api, '/inbox', { ...PHONE, colorScheme: 'dark' })
    await group(page, 'Approvals').getByRole('link').tap()
    await button(page, 'Approve once').tap()
    await seen(group(page, 'Outcome').getByText('Outcome unknown'))
    await page.getByRole('link', { name: 'Back to the list' }).tap()
    await expectAccessible(page)

    await group(page, 'Unknown actions').getByRole('link').tap()
    await seen(page.getByText('It will not run again by itself.'))
    await expectAccessible(page)
    await button(page, 'It took effect').tap()
    await page.getByLabel('Note').fill('It is in the ledger.')
    await button(page, 'Resolve').tap()
    await seen(page.getByText('Resolved by owner'))
    expect(await actionsOf(rig.api, turn)).toMatchObject([
      { status: 'succeeded', resolution: { note: 'It is in the ledger.' } },
    ])
  })

  test('a viewer gets no buttons, and sees another’s decision as it is made', async () => {
    const approval = await approvalOf(
      rig.api,
      await rig.api.send(plan(rig.model, [['refund', { order: 'V-1' }]])),
    )
    const page = await openConsole(await rig.api.as('viewer'), `/inbox/approvals/${approval.id}`)
    await seen(page.getByText('Someone else decides this'))
    expect(await button(page, 'Approve once').count()).toBe(0)
    await decide(rig.api, approval, 'deny')
    await seen(page.getByText('Denied by server'))
  })

  test('a dead letter is sent again, a stranger is paired and a schedule is resumed', async () => {
    const page = await openConsole(rig.api, '/inbox')
    const item = page.getByRole('article')
    async function deal(name: string, text: string, press: string) {
      await group(page, name).getByRole('link').click()
      await seen(item.getByText(text).first())
      await expectAccessible(page)
      await button(page, press).click()
      await gone(group(page, name))
    }

    const mend = platform.fault(({ method }) => method === 'send' && { status: 403 })
    const { address } = await platform.at(rig.api).say('hello')
    await seen(group(page, 'Dead letters'))
    mend()
    await deal('Dead letters', 'Given up', 'Send again')
    await seen(item.getByText('Delivered'))
    expect(await platform.textsAt(address)).toEqual(['re: hello'])

    await platform.at(rig.api).say('let me in', { user: 'eve', channel: 'D1' })
    const [{ code }] = (await rig.api.ok('GET', '/pairings')).items
    await deal('Pairing requests', code, 'Confirm')
    expect((await rig.api.ok('GET', '/pairings')).items).toMatchObject([{ status: 'confirmed' }])

    const { id } = await rig.api.ok('POST', '/schedules', {
      agent: 'helper',
      prompt: 'Tidy up.',
      every: '300d',
    })
    await rig.api.ok('POST', `/schedules/${id}/pause`, {})
    await deal('Paused schedules', 'Tidy up.', 'Resume')
    expect((await rig.api.ok('GET', `/schedules/${id}`)).status).toBe('active')
  })
})
