/** Each source of tools passes on what the config, a module or an executor says of a tool's flow. */
import { defineTool, OfferedTool } from '@turnkeep/contracts'
import { expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { configureTool } from '../../runtime/src/tools/defined.ts'
import { openExecutorsMachine, openRemoteTools } from '../../runtime/src/tools/executors/source.ts'
import { flowOf } from '../../runtime/src/tools/flow.ts'
import { configWith } from '../builtin/sources.ts'
import { openSource } from '../mcp/opened.ts'
import { stdioShop } from '../mcp/peers.ts'

function kindsOf(tool) {
  const { brings, sends, folder } = flowOf(tool, {})
  const kinds = [brings.outside[0] && 'outside', brings.private[0] && 'private', sends && 'outbound', folder]
  return kinds.filter(Boolean).join(' ')
}

test('the config beats defineTool', () => {
  const defined = defineTool({
    description: '',
    input: z.object({}),
    outside: true,
    outbound: true,
    run() {},
  })
  expect(kindsOf(configureTool('a', defined, {}))).toBe('outside private outbound')
  expect(kindsOf(configureTool('a', defined, { outbound: false, private: false }))).toBe('outside')
})

test('a tool’s settings beat its MCP server’s', async () => {
  const toolSettings = { refund: { outside: false, outbound: true } }
  const source = await openSource({ shop: { ...stdioShop().config, outside: true, toolSettings } })
  onTestFinished(source.close)
  expect(kindsOf(await source.find('shop_gossip'))).toBe('outside private')
  expect(kindsOf(await source.find('shop_refund'))).toBe('private outbound')
})

test('an executor’s shell is outbound unless it says that it has no network, and the config beats its word', async () => {
  const offer = (...tools: object[]) =>
    JSON.stringify(tools.map((tool) => OfferedTool.parse({ input: { type: 'object' }, ...tool })))
  const offers = {
    open: offer({ name: 'shell' }, { name: 'file_read' }, { name: 'post', outbound: true }),
    closed: offer({ name: 'shell', description: 'Run a command. There is no network.' }),
    public: offer({ name: 'news', outside: false }),
  }
  const config = configWith({
    agents: { helper: { executor: 'open', executorTools: Object.keys(offers) } },
    executors: { public: { outside: true, private: false } },
  })
  const context = { config, executors: { offerOf: async ({ name }) => offers[name] } }
  const sources = [await openExecutorsMachine(context), await openRemoteTools(context)]
  const tools = (await Promise.all(sources.map((source) => source.tools(config.agents.helper)))).flat()
  expect(Object.fromEntries(tools.map((tool) => [tool.name, kindsOf(tool)]))).toMatchObject({
    shell: 'outside private outbound both',
    file_read: 'private reads',
    open_post: 'private outbound',
    closed_shell: 'private both',
    public_news: 'outside',
  })
})
