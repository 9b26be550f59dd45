import { afterAll, expect, test } from 'vitest'
import { eventually, gone, inBrowser, openConsole, seen, useServer } from '../rig/browser.ts'
import { approvalOf, ended, plan } from '../rig/plans.ts'
import { signedInWith } from '../rig/signed-in.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { chatOn } from './chat-page.ts'

const shop = await startToolServer()
afterAll(shop.close)

inBrowser('the console through outages', () => {
  const rig = useServer({
    agents: { helper: { tools: { ask: ['refund'] } } },
    tools: { refund: shop.tool('refund') },
  })
  const open = async () => chatOn(await openConsole(rig.api, '/chat'))
  const stored = async (conversationId: string) =>
    (await rig.api.events({ conversationId })).flatMap(({ type, data }) =>
      type === 'message.user' ? [data.text] : [],
    )

  test('a reload and then a killed server, both mid-reply, lose and double nothing', async () => {
    const held = rig.model.hold('a story')
    const { page, box, say, texts, queue, conversationId } = await open()
    await say('a story')
    const first = await held.next()
    first.say('Once upon')
    await eventually(texts).toEqual(['a story', 'Once upon'])
    await box.fill('half a thought')
    await page.reload()
    await eventually(texts).toEqual(['a story', 'Once upon'])
    first.say(' a time')
    await eventually(texts).toEqual(['a story', 'Once upon a time'])
    expect(await box.inputValue()).toBe('half a thought')

    await rig.kill()
    await seen(page.getByText('Reconnecting'))
    await box.press('Enter')
    await say('and another')
    await box.fill('still typing')
    await rig.start()
    const second = await held.next()
    second.say('Long ago')
    await seen(queue.getByText('and another'))
    await eventually(texts).toEqual(['a story', 'Long ago'])
    second.reply(', the end.')

    const sent = ['half a thought', 'and another']
    await eventually(texts).toEqual(['a story', 'Long ago, the end.', ...sent, `re: ${sent.join(' + ')}`])
    await gone(page.getByText('Reconnecting'))
    expect(await box.inputValue()).toBe('still typing')
    expect(await stored(conversationId())).toEqual(['a story', ...sent])
  })

  test('a first message whose receipt is lost is taken once, also after a reload', async () => {
    const { page, box, say, texts, conversationId } = await open()
    let tries = 0
    await page.route('**/api/v1/messages', async (route) => {
      await route.fetch()
      await route.abort()
      tries++
    })
    await say('only once')
    await eventually(() => tries).toBeGreaterThan(1)
    await box.fill('typed meanwhile')
    await page.reload()
    await eventually(texts).toEqual(['only once'])
    await page.unrouteAll({ behavior: 'ignoreErrors' })

    await eventually(texts).toEqual(['only once', 're: only once'])
    expect(await box.inputValue()).toBe('typed meanwhile')
    expect(await stored(conversationId())).toEqual(['only once'])
    const owner = await signedInWith(rig.api)
    expect((await owner.ok('GET', '/conversations?q=only+once')).items).toHaveLength(1)
  })

  test('a message that has waited for long is sent only when asked again', async () => {
    const { page, say, texts, button } = await open()
    await page.route('**/api/v1/messages', (route) => route.abort())
    await say('from yesterday')
    await page.clock.setSystemTime(Date.now() + 86_400_000)
    await seen(page.getByText('Not sent.'))
    await page.unrouteAll()
    await button('Try again').click()
    await eventually(texts).toEqual(['from yesterday', 're: from yesterday'])
  })

  test('a draft is shared by tabs, and does not outlast signing out', async () => {
    const { page, box } = await open()
    const other = chatOn(await page.context().newPage())
    await other.page.goto('/chat')
    await seen(other.box)
    await box.fill('for my eyes')
    await eventually(() => other.box.inputValue()).toBe('for my eyes')
    await other.page.close()

    await page.getByTitle('Account and settings').click()
    await Promise.all([page.waitForEvent('load'), page.getByRole('menuitem', { name: 'Sign out' }).click()])
    expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain('for my eyes')
  })

  test('an approval is decided after a restart, in the page that was open before it', async () => {
    const page = await openConsole(rig.api, '/inbox')
    await seen(page.getByText('Nothing needs you'))
    const turn = await rig.api.send(plan(rig.model, [['refund', { order: 'R-1' }]]))
    await approvalOf(rig.api, turn)
    await page.getByRole('link', { name: /refund/ }).click()
    await seen(page.getByText('"R-1"'))

    await rig.kill()
    await seen(page.getByText('Reconnecting'))
    await rig.start()
    await gone(page.getByText('Reconnecting'))
    await page.getByRole('button', { name: 'Approve once' }).click()
    await seen(page.getByRole('region', { name: 'Outcome' }).getByText('Succeeded'))
    expect((await ended(rig.api, turn)).reply).toBe('done')
    expect(shop.requestsFor('R-1')).toHaveLength(1)
  })
})
