import { once } from 'node:events'
import { createServer } from 'node:http'
import type { Page } from 'playwright-core'
import { expect, onTestFinished, test } from 'vitest'
import { apiAt, SECRET_KEY } from '../rig/api.ts'
import { eventually, expectAccessible, gone, inBrowser, openConsole, PHONE, seen } from '../rig/browser.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startIdentityProvider } from '../rig/identity-provider.ts'
import { startModelServer } from '../rig/model-server.ts'
import { plan } from '../rig/plans.ts'
import { freePort } from '../rig/ports.ts'
import { spawnNode } from '../rig/processes.ts'
import { chatOn } from './chat-page.ts'

/** A server under `basePath`, whose tools call a service that asks the provider whose token it has got. */
async function startTeam(basePath = '') {
  const port = await freePort()
  const publicUrl = `http://127.0.0.1:${port}${basePath}`
  const accounts = { 'ana-at-work': {}, 'ben-at-work': {}, nobody: undefined }
  const provider = await startIdentityProvider(publicUrl, accounts, '/connect/calendar/callback')
  onTestFinished(provider.close)
  const callers: string[] = []
  const service = createServer(async ({ url, headers: { authorization = '' } }, response) => {
    if (url === '/hr') return void response.end(`token of ${authorization.length} characters`)
    const user = await fetch(`${provider.config.issuer}/me`, { headers: { authorization } })
    if (!user.ok) return void response.writeHead(401).end()
    callers.push((await user.json()).sub)
    response.end(`calendar of ${callers.at(-1)}`)
  }).listen(0, '127.0.0.1')
  await once(service, 'listening')
  onTestFinished(() => service.close().closeAllConnections())
  const model = await startModelServer()
  onTestFinished(model.close)

  const tool = (path: string, auth: object) => ({
    type: 'http',
    url: `http://127.0.0.1:${service.address().port}${path}`,
    auth,
  })
  const tools = {
    calendar: tool('/calendar', {
      type: 'oauth',
      ...provider.config,
      clientAuth: 'post',
      scopes: ['openid'],
    }),
    hr: tool('/hr', { type: 'token', help: 'Make one under <Profile>.' }),
    wiki: tool('/hr', { type: 'token', identity: 'shared' }),
  }
  const config = configFor(model, {
    publicUrl,
    tools,
    agents: { helper: { tools: { allow: Object.keys(tools) } } },
  })
  await spawnNode(await newDatabase(eitherDatabase), config, {
    port,
    env: { TURNKEEP_SECRET_KEY: SECRET_KEY },
  })
  return { api: apiAt(publicUrl), model, callers, publicUrl }
}

const cardOn = (page: Page) => page.getByRole('region', { name: 'Connection needed' })
const rowOf = (page: Page, table: string, text: string) =>
  page.getByRole('table', { name: table }).getByRole('row').filter({ hasText: text })

/** Presses Connect on the card, and gives the tab that opens. */
async function openLink(page: Page) {
  const opened = page.context().waitForEvent('page')
  await cardOn(page).getByRole('button', { name: 'Connect' }).click()
  const tab = await opened
  await seen(tab.getByRole('heading', { name: 'Connect calendar' }))
  return tab
}

async function signInAs(tab: Page, account: string) {
  await tab.getByRole('button', { name: 'Continue to calendar' }).click()
  await tab.getByRole('link', { name: account }).click()
}

inBrowser('connections', () => {
  test('two people connect to a real provider under a base path, and each call carries its own account', async () => {
    const { api, model, callers, publicUrl } = await startTeam('/agents')
    const chats = {}
    for (const user of ['ana', 'ben']) {
      chats[user] = chatOn(await openConsole(await api.as('user', { user }), `${publicUrl}/chat`))
      await chats[user].say(plan(model, [['calendar']]))
      await seen(cardOn(chats[user].page))
    }
    const { ana, ben } = chats
    const tab = await openLink(ana.page)
    expect(tab.url()).toContain(`${publicUrl}/connect/`)
    await seen(tab.getByText(/when they work for ana of/))
    await Promise.all([expectAccessible(ana.page), expectAccessible(tab)])
    await signInAs(tab, 'ana-at-work')
    await seen(tab.getByRole('heading', { name: 'calendar is connected' }))
    await expectAccessible(tab)
    await seen(ana.transcript.getByRole('article').getByText('calendar of ana-at-work'))
    expect([callers, await cardOn(ben.page).count()]).toEqual([['ana-at-work'], 1])

    await signInAs(await openLink(ben.page), 'ben-at-work')
    await seen(ben.transcript.getByRole('article').getByText('calendar of ben-at-work'))
    await ana.say(plan(model, [['calendar']]))
    await eventually(() => callers).toEqual(['ana-at-work', 'ben-at-work', 'ana-at-work'])

    await ben.page.getByRole('link', { name: 'Connections' }).click()
    const own = rowOf(ben.page, 'Your accounts', 'calendar')
    await seen(own.getByText('Connected', { exact: true }))
    const admin = await openConsole(api, `${publicUrl}/connections`)
    await seen(rowOf(admin, 'Who is connected', 'ben'))
    await expectAccessible(admin)
    await rowOf(admin, 'Who is connected', 'ben').getByRole('button', { name: 'Remove' }).click()
    await admin.getByRole('dialog').getByRole('button', { name: 'Remove' }).click()
    await seen(own.getByText('Not connected'))
    expect(await ben.page.getByText('Who is connected').count()).toBe(0)

    await admin.goto(`${publicUrl}/conversations/${ana.conversationId()}/transcript`)
    await seen(admin.getByText('calendar · It was not connected'))
    const [first] = (await api.events({ conversationId: ana.conversationId() })).map(({ turnId }) => turnId)
    await admin.goto(`${publicUrl}/conversations/${ana.conversationId()}/turns/${first}`)
    await admin.getByText('Connecting calendar').click()
    await seen(admin.getByText('The sender’s own'))
  })

  test('a token is pasted on the card, a request is declined, and others see only whom the turn waits for', async () => {
    const { api, model } = await startTeam()
    const ana = await api.as('user', { user: 'ana' })
    const chat = chatOn(await openConsole(ana, '/chat', PHONE))
    const { page } = chat
    await chat.box.fill(plan(model, [['hr'], ['hr']], [['calendar']], [['wiki']]))
    await chat.button('Send').click()
    await seen(cardOn(page).getByRole('button', { name: 'Paste a token' }))
    const admin = await openConsole(api, `/chat/${chat.conversationId()}`)
    await seen(admin.getByText('Waiting for ana to connect hr.'))
    expect([await cardOn(admin).count(), await cardOn(page).count()]).toEqual([0, 1])

    await chat.button('Paste a token').click()
    await seen(page.getByText('Make one under <Profile>.'))
    await page.getByLabel('Token', { exact: true }).fill('abc')
    await chat.button('Connect').click()
    await seen(page.getByText(/too short to be a token/))
    await expectAccessible(page)
    await page.getByLabel('Token', { exact: true }).fill('pasted-by-ana')
    await page.getByRole('dialog').getByRole('button', { name: 'Connect' }).click()
    await seen(page.getByText('The agent needs your calendar account.'))
    await chat.button('Decline').click()
    await seen(page.getByText('Waiting for an admin to connect wiki.'))
    await cardOn(admin).getByRole('button', { name: 'Decline' }).click()
    await seen(chat.transcript.getByRole('article').getByText(/token of 20 characters/))

    const { path } = await ana.ok('POST', '/connections/hr/link')
    await page.goto(path)
    await expectAccessible(page)
    await page.goto('/connections')
    const own = rowOf(page, 'Your accounts', 'hr')
    await own.getByRole('button', { name: 'Remove' }).click()
    await page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click()
    await seen(own.getByText('Not connected'))
    await page.goto(path)
    await seen(page.getByText(/has been used, or has expired/))
    await expectAccessible(page)
  })

  test('a user gives their consent for a conversation that the console does not show them', async () => {
    const { api, model } = await startTeam()
    const app = await api.as('app')
    await app.ok('PUT', '/connections/hr', { user: 'ana', secret: 'pasted-by-ana' })
    const { conversationId } = await app.ask('Hello, all')
    const page = await openConsole(await app.as('user', { user: 'ana' }), '/connections')
    const turn = await app.ask(plan(model, [['hr']]), { conversationId, user: 'ana' })
    const consents = page.getByRole('region', { name: 'Waiting for your consent' })
    await seen(consents)
    await expectAccessible(page)
    await consents.getByRole('button', { name: /Approve/ }).click()
    await gone(consents)
    await eventually(async () => (await api.turn({ turnId: turn.id })).reply).toContain(
      'token of 20 characters',
    )
  })
})
