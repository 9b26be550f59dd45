import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Page } from 'playwright-core'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { apiAt } from '../rig/api.ts'
import { expectAccessible, inBrowser, openConsole, seen } from '../rig/browser.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startIdentityProvider } from '../rig/identity-provider.ts'
import { startInProcess } from '../rig/in-process.ts'
import { freePort } from '../rig/ports.ts'

const port = await freePort()
const url = `http://127.0.0.1:${port}`
const provider = await startIdentityProvider(url, { ada: { groups: ['support'] }, eve: { groups: [] } })
afterAll(provider.close)

/** Another server on this host, which answers anything with an empty page. */
const visits: string[] = []
const other = createServer((request, response) => {
  visits.push(request.url)
  response.writeHead(200, { 'content-type': 'text/html' }).end('<title>Other</title>')
}).listen(0, '127.0.0.1')
await once(other, 'listening')
const otherUrl = `http://127.0.0.1:${(other.address() as AddressInfo).port}`
afterAll(() => void other.close())

inBrowser('signing in', () => {
  let node: Awaited<ReturnType<typeof startInProcess>>
  beforeAll(async () => {
    const oidc = { ...provider.config, label: 'Acme', roles: { operator: { groups: 'support' } } }
    const config = configFor({ baseUrl: `${otherUrl}/v1` }, { publicUrl: url, signIn: { oidc } })
    node = await startInProcess(await newDatabase(eitherDatabase), config, 'all', port, 'dist/console')
    return node.stop
  })

  const visit = (path: string) => openConsole({ url, token: null }, path)
  const account = (page: Page) => page.getByTitle('Account and settings')
  const heading = (page: Page, name: string) => page.getByRole('heading', { name, level: 1 })
  async function enterToken(page: Page, token: string) {
    await page.getByLabel('Token').fill(token)
    await page.getByRole('button', { name: 'Sign in' }).click()
  }

  const useLink = (page: Page) => page.getByRole('button', { name: 'Use the link' }).click()

  test('a link works once, and leaves its secret nowhere', async () => {
    const link = await node.signInLink()
    const page = await visit(link)
    await useLink(page)
    await seen(account(page))
    expect(page.url()).not.toContain('link=')
    expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: 'Strict' }])
    await seen((await visit(link)).getByRole('alert').getByText('This link was used'))
  })

  test('a link says as whom it signs in, and does nothing until the reader agrees', async () => {
    const { path } = await (await node.api.as('user', { user: 'eve' })).ok('POST', '/sign-in-links')
    const page = await visit(path)
    await seen(page.getByText('Sign in as eve?'))
    await seen(page.getByText('Role: User · Issuer: server'))
    await expectAccessible(page)
    await page.getByRole('link', { name: 'Cancel' }).click()
    await seen(heading(page, 'Sign in to Turnkeep'))
    expect(await page.context().cookies()).toEqual([])
    await page.goto(path)
    await useLink(page)
    await seen(account(page).getByText('eve'))
  })

  test('a link replaces a session only when the reader says so', async () => {
    const page = await visit((await node.api.ok('POST', '/sign-in-links')).path)
    await useLink(page)
    await seen(account(page).getByText('owner'))
    const { path } = await (await node.api.as('user', { user: 'eve' })).ok('POST', '/sign-in-links')
    await page.goto(path)
    await seen(page.getByText('You are already signed in as owner'))
    await expectAccessible(page)
    await page.getByRole('link', { name: 'Stay signed in' }).click()
    await seen(account(page).getByText('owner'))
    await page.goto(path)
    await useLink(page)
    await seen(account(page).getByText('eve'))
  })

  test('the form for a token says which person it means, and takes another issuer', async () => {
    await (await node.api.as('admin', { name: 'first' })).as('user', { name: 'laptop', user: 'grace' })
    const page = await openConsole(node.api, '/overview/tokens')
    await page.getByRole('button', { name: 'New token' }).click()
    await page.getByLabel('Name').fill('laptop')
    await page.getByLabel('Role').selectOption('user')
    await page.getByLabel('User ID').fill('grace')
    await seen(page.getByText('This is the grace whom first already knows.'))
    await page.getByLabel('Issuer').fill('sales')
    await seen(page.getByText('This makes a new person: grace of sales.'))
    await expectAccessible(page)
    await page.getByRole('button', { name: 'Create', exact: true }).click()
    const minted = apiAt(url, await page.getByText(/^tk_/).innerText())
    expect((await minted.ok('GET', '/me')).principal).toMatchObject({ issuer: 'sales', user: 'grace' })
  })

  test('disabling a person lists the tokens that they made, and their namesakes', async () => {
    const admin = await node.api.as('admin', { name: 'desk', user: 'hal' })
    await admin.as('admin', { name: 'spare' })
    await admin.as('app', { name: 'shop' })
    await node.api.as('user', { name: 'phone', issuer: 'sales', user: 'hal' })
    const page = await openConsole(node.api, '/overview/tokens')
    const disable = { name: 'Disable person' }
    await page
      .getByRole('row', { name: /^desk hal/ })
      .getByRole('button', disable)
      .click()
    await page.getByRole('dialog').getByRole('button', disable).click()
    const dialog = page.getByRole('dialog', { name: 'server/hal is disabled' })
    await seen(dialog)
    expect(await dialog.getByRole('listitem').allInnerTexts()).toEqual([
      'spare · Admin',
      'shop · App',
      'sales/hal',
    ])
    await expectAccessible(page)
  })

  test('a token leads to the page that was asked for, is not kept, and signing out ends it', async () => {
    const { token } = await node.api.as('viewer')
    const page = await visit('/agents')
    await enterToken(page, 'tk_not_a_token_at_all')
    await seen(page.getByRole('alert').getByText('This token is unknown'))
    await expectAccessible(page)
    await enterToken(page, token)
    await seen(heading(page, 'Agents'))
    expect(JSON.stringify(await page.context().storageState())).not.toContain(token)

    await account(page).click()
    await page.getByRole('menuitem', { name: 'Sign out' }).click()
    await seen(heading(page, 'Sign in to Turnkeep'))
    expect(await page.context().cookies()).toEqual([])
  })

  test('a revoked token brings the sign-in page back', async () => {
    const viewer = await node.api.as('viewer')
    const page = await visit('/agents')
    await enterToken(page, viewer.token)
    await seen(heading(page, 'Agents'))
    await node.api.ok('DELETE', `/tokens/${viewer.id}`)
    await seen(heading(page, 'Sign in to Turnkeep'))
  })

  test('OIDC gives the role of the claims, and turns away whoever has none', async () => {
    async function signInAs(name: string) {
      const page = await visit('/overview/audit?kind=session')
      await page.getByRole('button', { name: 'Continue with Acme' }).click()
      await page.getByRole('link', { name }).click()
      return page
    }
    const page = await signInAs('ada')
    await seen(page.getByRole('row', { name: /ada session\.opened .*oidc/ }))
    expect(page.url()).toBe(`${url}/overview/audit?kind=session`)
    expect(await account(page).innerText()).toContain('Operator')
    await seen((await signInAs('eve')).getByRole('alert').getByText('no role here'))
  })

  test('another server’s address in the URL gets no request', async () => {
    const names = ['url', 'server', 'api', 'gateway', 'gatewayUrl', 'baseUrl', 'ws', 'next', 'redirect']
    const pointers = new URLSearchParams(names.map((name) => [name, otherUrl]))
    const withLink = (await node.signInLink()).replace('#', `?${pointers}#${pointers}&`)
    const linked = await visit(withLink)
    await useLink(linked)
    await seen(account(linked))
    for (const path of ['/sign-in', `${url}/${otherUrl.slice('http:/'.length)}`]) {
      const page = await visit(`${path}?${pointers}#${pointers}`)
      await enterToken(page, node.api.token)
      await seen(account(page))
      expect(new URL(page.url()).origin).toBe(url)
    }
    expect(visits).toEqual([])
  })
})
