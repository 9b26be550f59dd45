import { afterAll, test } from 'vitest'
import { startRawMcpServer } from '../mcp/raw-server.ts'
import { expectAccessible, inBrowser, openConsole, seen, useServer } from '../rig/browser.ts'
import { until } from '../rig/until.ts'

const raw = await startRawMcpServer()
afterAll(raw.close)
const properties = { code: { pattern: '(?i)<b>' }, screen: { $ref: '#/$defs/Screen' } }
raw.tools = [{ name: 'find', description: 'Find a product.', inputSchema: { properties } }]

inBrowser('an agent’s tools', () => {
  const rig = useServer({
    agents: { helper: { tools: { allow: ['shop_*'] } } },
    mcpServers: { shop: { url: raw.url } },
  })

  test('say, as text, which constraints only the server checks', async () => {
    await until('the tool is reported', async () =>
      (await rig.api.ok('GET', '/agents/helper')).tools?.some(({ name }) => name === 'shop_find'),
    )
    const page = await openConsole(rig.api, '/agents/helper')
    await page.getByText('Only its server checks part of its schema').click()
    await seen(page.getByText('code: pattern "(?i)<b>"'))
    await expectAccessible(page)
  })
})
