/** Turnkeep under /agents/ of a site, behind a proxy that removes that path or passes it on. */
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { connect, type Socket } from 'node:net'
import { Config } from '@turnkeep/contracts'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { WebSocket } from 'ws'
import { removeBasePath } from '../../gateway/src/server/http/base-path.ts'
import { run } from '../cli/run.ts'
import { chatOn } from '../console/chat-page.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { eventually, inBrowser, openConsole, seen } from '../rig/browser.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startIdentityProvider } from '../rig/identity-provider.ts'
import { startModelServer } from '../rig/model-server.ts'
import { freePort } from '../rig/ports.ts'
import { spawnNode } from '../rig/processes.ts'

const model = await startModelServer()
afterAll(model.close)

async function startSite(removesPath: boolean, partsFor: (url: string) => Promise<object> | object) {
  const [port, strays, sockets] = [await freePort(), [] as string[], new Set<Socket>()]
  function pathFor(url = '') {
    if (!/^\/agents(\/|$)/.test(url)) return void strays.push(url)
    return removesPath ? url.slice('/agents'.length) || '/' : url
  }
  const site = createServer((incoming, response) => {
    const { method, headers, url } = incoming
    const path = pathFor(url)
    if (!path) return void response.writeHead(404).end()
    const onward = request({ host: '127.0.0.1', port, path, method, headers, agent: false }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders()
      answer.pipe(response)
    })
    incoming.pipe(onward.on('error', () => response.destroy()))
    response.on('close', () => onward.destroy())
  })
  site.on('upgrade', ({ url, headers }, client: Socket) => {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`)
    const onward = connect(port, '127.0.0.1')
    onward.write(`GET ${pathFor(url)} HTTP/1.1\r\n${lines.join('')}\r\n`)
    for (const socket of [client, onward]) sockets.add(socket.on('error', () => {}))
    client.pipe(onward).pipe(client)
  })
  await once(site.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    site.close().closeAllConnections()
    for (const socket of sockets) socket.destroy()
    expect(strays).toEqual([])
  })
  const url = `http://127.0.0.1:${site.address().port}/agents`
  const config = configFor(model, { agents: { helper: {}, metrics: {} }, ...(await partsFor(url)) })
  return { url, node: await spawnNode(await newDatabase(eitherDatabase), config, { port }) }
}

test.each([
  ['/api', '/api/v1/me', '/api/v1/me'],
  ['/api', '/api/api/v1/me', '/api/v1/me'],
  ['/api/v1/agents', '/api/v1/agents', '/api/v1/agents'],
  ['/api/agents', '/api/agents/api/v1/me?a=b', '/api/v1/me?a=b'],
  ['/webhooks', '/webhooks/alerts', '/webhooks/alerts'],
  ['/webhooks', '/webhooks/webhooks/alerts', '/webhooks/alerts'],
  ['/agents', '/agents?a=b', '/?a=b'],
  ['/agents', '/agents-old/a', '/agents-old/a'],
])('under %s, %s is routed as %s', (base, url, routed) => {
  const request = { url, method: 'POST', headers: {} }
  removeBasePath(request, Config.parse(configFor(model, { publicUrl: `https://example.com${base}/` })))
  expect(request.url).toBe(routed)
})

inBrowser('under a path', () => {
  test.each([
    ['removes it, with no setting', true, false],
    ['removes it, with publicUrl', true, true],
    ['passes it on, with publicUrl', false, true],
  ])('the console and the commands work if the proxy %s', async (_, removesPath, isConfigured) => {
    const { url } = await startSite(removesPath, (publicUrl) => (isConfigured ? { publicUrl } : {}))
    const env = { TURNKEEP_URL: `${url}/`, TURNKEEP_TOKEN: SERVER_TOKEN }
    const link = (await run(['console'], { env })).stdout.trim()
    expect(link).toContain(`${url}/sign-in#link=`)
    const socket = new WebSocket(`${url}/api/v1/ws`, { headers: { authorization: `Bearer ${SERVER_TOKEN}` } })
    await once(socket, 'open')
    socket.terminate()

    const page = await openConsole({ url, token: null }, link)
    await page.getByRole('button', { name: 'Use the link' }).click()
    const chat = chatOn(page)
    const text = `hello ${url}`
    await seen(chat.box)
    await page
      .locator('input[type=file]')
      .setInputFiles({ name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('A file') })
    model.otherwise((call) => call.say('So far'))
    await chat.say(text)
    await seen(chat.transcript.getByText('So far'))

    await page.reload()
    const download = page.waitForEvent('download')
    await chat.transcript.getByRole('link', { name: /a\.txt/ }).click()
    expect(await (await download).failure()).toBeNull()
    expect(await page.evaluate('[...document.images].every((image) => image.naturalWidth > 0)')).toBe(true)
    expect((await page.context().cookies()).map(({ path }) => path)).toEqual(['/agents/api/v1'])

    await page.goto(`${url}/agents/metrics/settings`)
    await seen(page.getByRole('heading', { name: 'metrics' }))
    await page.getByRole('link', { name: 'Inbox' }).click()
    await eventually(() => page.url()).toBe(`${url}/inbox`)
  })

  test('OIDC comes back to the page that was asked for, and signing out stays under the path', async () => {
    const { url, node } = await startSite(false, async (publicUrl) => {
      const provider = await startIdentityProvider(publicUrl, { ada: { groups: ['staff'] }, eve: {} })
      onTestFinished(provider.close)
      return {
        publicUrl,
        signIn: { oidc: { ...provider.config, label: 'Work', roles: { admin: { groups: 'staff' } } } },
      }
    })
    async function signIn(account: string) {
      const page = await openConsole({ url, token: null }, `${url}/inbox`)
      await page.getByRole('button', { name: /Work/ }).click()
      await page.getByRole('link', { name: account }).click()
      return page
    }
    await (await signIn('eve')).waitForURL(`${url}/sign-in?error=no_role`)
    const page = await signIn('ada')
    await page.waitForURL(`${url}/inbox`)
    await page.getByTitle('Account and settings').click()
    await page.getByRole('menuitem', { name: 'Sign out' }).click()
    await seen(page.getByRole('button', { name: /Work/ }))
    expect([page.url(), (await page.context().cookies(`${url}/api/v1`)).length]).toEqual([`${url}/`, 0])

    await page.goto(`${node.url}/inbox`)
    await seen(page.getByRole('button', { name: /Work/ }))
    expect(page.url()).toBe(`${node.url}/agents/inbox`)
  })
})
