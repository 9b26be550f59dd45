import { randomUUID } from 'node:crypto'
import type { Page } from 'playwright-core'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { stdioShop } from '../mcp/peers.ts'
import { type Api, apiAt } from '../rig/api.ts'
import { eventually, expectAccessible, gone, inBrowser, openConsole, PHONE, seen } from '../rig/browser.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { freePort } from '../rig/ports.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'

const [model, service, chat] = [await startModelServer(), await startToolServer(), await startTestChat()]
afterAll(() => Promise.all([model.close(), service.close(), chat.close()]))

const MARKUP = '<img src=x onerror=alert(1)>'
const config = configFor(model, {
  agents: {
    helper: {
      knowledge: ['handbook'],
      budget: { tokensPerDay: 900_000 },
      tools: { allow: ['refund'], ask: [{ tool: 'refund', when: { input: { amount: { gt: 100 } } } }] },
    },
    other: {},
  },
  tools: { refund: service.tool('refund', { description: MARKUP }) },
  surfaces: { team: chat.config() },
  mcpServers: { shop: stdioShop().config, down: { url: `http://127.0.0.1:${await freePort()}/mcp` } },
})

const button = (within: Pick<Page, 'getByRole'>, name: string) =>
  within.getByRole('button', { name, exact: true })
const row = (page: Page, name: RegExp) => page.getByRole('row', { name })

async function confirm(page: Page, name: string) {
  await button(page.getByRole('dialog'), name).click()
  await gone(page.getByRole('dialog'))
}

inBrowser('Agents and Overview', () => {
  let api: Api

  async function grant() {
    const order = randomUUID()
    const turn = await api.send(plan(model, [['refund', { order, amount: 500 }]]))
    await decide(api, await approvalOf(api, turn), 'approve', { always: true })
    await ended(api, turn)
    return new RegExp(order)
  }

  beforeAll(async () => {
    const node = await startInProcess(await newDatabase(eitherDatabase), config, 'all', 0, 'dist/console')
    api = node.api
    model.script('break', (call) => call.refuse(400))
    await Promise.all([api.ask('hello'), api.ask('break'), grant()])
    await api.ok('POST', '/knowledge/documents', {
      collection: 'handbook',
      name: 'hours.md',
      text: 'Open at nine.',
    })
    return node.stop
  })

  test('the charts show turns, failures and spend, for the agent that the URL names', async () => {
    const page = await openConsole(api, '/overview')
    await seen(page.getByText('2 completed'))
    await seen(page.getByRole('figure', { name: 'Failures' }).getByText('model_rejected'))
    await eventually(() => page.locator('[role=figure] svg').count()).toBe(4)
    await expectAccessible(page)
    await page.getByRole('combobox', { name: 'Agent' }).selectOption('helper')
    await seen(page.getByRole('figure', { name: 'Tokens per day' }).getByText('Budget 900K'))
    await page.getByRole('combobox', { name: 'Agent' }).selectOption('other')
    await page.reload()
    await seen(page.getByText('0 completed'))
    await seen(page.getByText('No turn failed in this period.'))
  })

  test('the switch pauses an agent, which a second tab sees, and lets it go on', async () => {
    const page = await openConsole(api, '/overview', PHONE)
    const second = await page.context().newPage()
    await second.goto('/agents/helper')
    await seen(second.getByText('Active'))
    await row(page, /helper/)
      .getByRole('switch')
      .click()
    await seen(second.getByText('This agent is paused.'))
    const turn = await api.send('while paused')
    expect((await api.events(turn)).at(-1).data.code).toBe('agent_paused')
    await second.getByRole('switch', { checked: true }).click()
    expect((await ended(api, turn)).reply).toBe('re: while paused')

    await page.goto('/overview/audit')
    await page.getByLabel('Kind').selectOption('Agents')
    await eventually(() => page.locator('tbody button').allInnerTexts()).toEqual([
      'agent.resumed',
      'agent.paused',
    ])
    await button(page, 'agent.paused').click()
    await seen(page.getByRole('dialog').getByText('helper'))
    await expectAccessible(page)
  })

  test('health shows the node, the connector, and why an MCP server is down', async () => {
    const page = await openConsole(api, '/overview/health', { colorScheme: 'dark' })
    for (const name of [
      /Gateway and runtime .* Healthy/,
      /team .*Healthy/,
      /shop Healthy/,
      /down Down .*ECONNREFUSED/,
    ])
      await seen(row(page, name))
    await seen(page.getByRole('link', { name: 'Health 1' }))
    await expectAccessible(page)
  })

  test('a token is made, shown once and revoked', async () => {
    const page = await openConsole(api, '/overview/tokens')
    await button(page, 'New token').click()
    await page.getByLabel('Name').fill('server')
    await page.getByRole('checkbox', { name: 'other' }).check()
    await button(page, 'Create').click()
    await seen(page.getByRole('alert').getByText('reserved'))
    await expectAccessible(page)
    await page.getByLabel('Name').fill('shop')
    await button(page, 'Create').click()
    const minted = apiAt(api.url, await page.getByText(/^tk_/).innerText())
    expect((await minted.ok('GET', '/agents')).items).toMatchObject([{ name: 'other' }])
    await confirm(page, 'Done')
    await button(row(page, /shop/), 'Revoke').click()
    await confirm(page, 'Revoke')
    await seen(row(page, /shop .*Revoked/))
    expect((await minted.request('GET', '/me')).status).toBe(401)
  })

  test('an agent’s tools show what the policy makes of them, and a call can be tried', async () => {
    const page = await openConsole(api, '/agents/helper')
    await seen(row(page, /refund .*Ask if amount > 100 Allow otherwise/).getByText(MARKUP))
    await expectAccessible(page)
    await button(page, 'Try a call').click()
    const dialog = page.getByRole('dialog')
    await dialog.getByLabel('Tool').fill('refund')
    for (const [input, answer] of [
      ['{', 'JSON object'],
      ['{"amount": 500}', 'tools.ask[0]'],
      ['{"amount": 5}', 'tools.allow[0]'],
    ]) {
      await dialog.getByLabel('Arguments').fill(input)
      await button(dialog, 'Check').click()
      await seen(dialog.getByText(answer))
    }
  })

  test('a standing grant is revoked', async () => {
    const order = await grant()
    const page = await openConsole(api, '/agents/helper/grants')
    await button(row(page, order), 'Revoke').click()
    await confirm(page, 'Revoke')
    await gone(row(page, order))
    await expectAccessible(page)
    await page.getByLabel('Show revoked').click()
    await seen(row(page, order))
  })

  test('a memory is added, found, corrected and forgotten', async () => {
    const stored = async () => (await api.ok('GET', '/agents/helper/memories')).items.map(({ text }) => text)
    await api.ok('POST', '/agents/helper/memories', { text: MARKUP })
    const page = await openConsole(api, '/agents/helper/memory')
    await seen(page.getByText(MARKUP))
    await button(page, 'Add a memory').click()
    await page.getByLabel('Text').fill('Returns take 14 days.')
    await confirm(page, 'Save')
    await page.getByRole('searchbox').fill('returns')
    await gone(page.getByText(MARKUP))
    await expectAccessible(page)
    await button(page, 'Correct').click()
    await page.getByLabel('Text').fill('Returns take 30 days.')
    await confirm(page, 'Save')
    await seen(page.getByText('30 days'))
    expect(await stored()).toEqual(['Returns take 30 days.', MARKUP])
    await button(page, 'Forget').click()
    await confirm(page, 'Forget')
    await seen(page.getByText('Nothing matches'))
    expect(await stored()).toEqual([MARKUP])
  })

  test('a document is added from a file, searched and removed', async () => {
    const page = await openConsole(api, '/agents/helper/knowledge')
    const choose = (buffer: Buffer) =>
      page.getByLabel('File').setInputFiles({ name: 'ship.md', mimeType: 'text/markdown', buffer })
    await button(page, 'Add a document').click()
    await choose(Buffer.from([0xff, 0xfe]))
    await seen(page.getByText('is not UTF-8'))
    await choose(Buffer.from('Parcels leave on Tuesday.'))
    await gone(page.getByText('is not UTF-8'))
    await confirm(page, 'Save')
    await page.getByRole('searchbox').fill('parcels')
    await seen(page.getByText('Parcels leave on Tuesday.'))
    await page.getByRole('searchbox').fill('')
    await button(row(page, /ship\.md/), 'Remove').click()
    await confirm(page, 'Remove')
    await gone(row(page, /ship\.md/))
    await expectAccessible(page)
  })

  test('a viewer sees no control that it cannot use', async () => {
    const page = await openConsole(await api.as('viewer'), '/overview')
    for (const [path, content] of [
      ['/overview', 'Active'],
      ['/overview/tokens', 'Tokens are for admins.'],
      ['/agents/helper/grants', 'refund'],
      ['/agents/helper/memory', 'Memory is for operators'],
      ['/agents/helper/knowledge', 'hours.md'],
      ['/agents/nobody', 'no agent named'],
    ]) {
      await page.goto(path)
      const main = page.getByRole('main')
      await seen(main.getByText(content).first())
      const controls = main
        .getByRole('button')
        .or(main.getByRole('switch'))
        .or(main.getByRole('link', { name: /Tokens|Memory/ }))
      expect(await controls.allInnerTexts(), path).toEqual([])
    }
  })
})
