import { cpSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../project/checkout.ts'
import { apiAt, SERVER_TOKEN } from '../rig/api.ts'
import { eventually, expectAccessible, inBrowser, openConsole } from '../rig/browser.ts'
import { newEmbedded } from '../rig/databases.ts'
import { blocksOf, copyExample } from '../rig/examples.ts'
import { startModelServer } from '../rig/model-server.ts'
import { plan } from '../rig/plans.ts'
import { freePort } from '../rig/ports.ts'

inBrowser('the web widget', () => {
  test('chats from another origin, keeps visitors apart, and outlives its token', async () => {
    const model = await startModelServer()
    onTestFinished(model.close)
    const [SHOP_PORT, TURNKEEP_PORT] = [String(await freePort()), String(await freePort())]
    const env = { MODEL_URL: model.baseUrl, SHOP_PORT, TURNKEEP_PORT, TURNKEEP_TOKEN: SERVER_TOKEN }
    const { cwd, terminal } = copyExample('web-widget', env)
    mkdirSync(join(cwd, 'node_modules'))
    symlinkSync(ROOT, join(cwd, 'node_modules/turnkeep'))
    cpSync((await newEmbedded()).dataDir, join(cwd, '.turnkeep'), { recursive: true })
    await terminal(blocksOf('web-widget')[0]).sees('The shop is open')

    async function visit() {
      const page = await openConsole({ url: `http://127.0.0.1:${SHOP_PORT}`, token: null })
      const say = async (text: string) => {
        await page.getByLabel('Message').fill(text)
        await page.keyboard.press('Enter')
      }
      return { page, say, lines: () => page.locator('#log p').allTextContents() }
    }

    const ann = await visit()
    const held = model.hold('<b>Hello</b>')
    await ann.say('<b>Hello</b>')
    const call = await held.next()
    await eventually(ann.lines).toEqual(['<b>Hello</b>'])
    call.say('<i>Good')
    await eventually(ann.lines).toEqual(['<b>Hello</b>', '<i>Good'])
    call.reply(' day</i>')
    const greeting = ['<b>Hello</b>', '<i>Good day</i>']
    await eventually(() => ann.page.locator('.assistant').count()).toBe(1)
    await ann.page.reload()
    await eventually(ann.lines).toEqual(greeting)
    await expectAccessible(ann.page)

    const admin = apiAt(`http://127.0.0.1:${TURNKEEP_PORT}`)
    const minted = (await admin.ok('GET', '/tokens')).items.filter(({ name }) => name === 'widget')
    expect(minted).toHaveLength(2)
    for (const { id } of minted) await admin.ok('DELETE', `/tokens/${id}`)
    await ann.say('Still there?')
    await eventually(ann.lines).toEqual([...greeting, 'Still there?', 're: Still there?'])

    const bob = await visit()
    const orders = plan(model, [['my_orders']])
    await bob.say(orders)
    await eventually(bob.lines).toEqual([orders, expect.stringMatching(/"customer":"[0-9a-f]{24}".*Sencha/)])
    expect(await ann.lines()).toHaveLength(4)
  })
})
