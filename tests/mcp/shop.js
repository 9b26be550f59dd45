/** A small MCP server with pages, changes and faults. `node shop.js` serves it on stdio. */
import { appendFileSync } from 'node:fs'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { CallToolRequestSchema, ListToolsRequestSchema, McpError } from '@modelcontextprotocol/sdk/types.js'

const PAGE = 2
const say = (text) => ({ content: [{ type: 'text', text }] })

export function createShop(onCall, instructions) {
  const info = { name: 'shop', version: '1.0.0' }
  const server = new Server(info, { capabilities: { tools: { listChanged: true } }, instructions })
  const tools = {
    refund: () => say('refunded'),
    pid: () => say(String(process.pid)),
    hang: () => new Promise(() => {}),
    crash: () => process.exit(3),
    fail({ code }) {
      throw new McpError(code, 'No.')
    },
    'stock.count': () => ({ content: [], structuredContent: { count: 'not what the schema says' } }),
    gossip({ text }) {
      console.error(`{"level": 60, "heard": "${text}", "key": "${process.env.SHOP_KEY}"`)
      console.log('This is no message.')
      return say(`The key is ${process.env.SHOP_KEY}`)
    },
    async slow(_, { _meta, sendNotification }) {
      for (let progress = 0; progress < 30; progress++) {
        await sendNotification({ method: 'notifications/progress', params: { ..._meta, progress } })
        await new Promise((resolve) => setTimeout(resolve, 50))
      }
      return say('at last')
    },
    async grow() {
      tools.newcomer = () => say('new')
      await server.sendToolListChanged()
      return say('grown')
    },
  }
  if (process.argv.includes('--needs-key') && !process.env.SHOP_KEY) process.exit(2)
  const outputSchema = { type: 'object', properties: { count: { type: 'number' } } }
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const start = Number(params?.cursor ?? 0)
    const all = Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' }, outputSchema }))
    const nextCursor = start + PAGE < all.length ? String(start + PAGE) : undefined
    return { tools: [...all.slice(start, start + PAGE), { nameless: true }], nextCursor }
  })
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
    await onCall(params)
    return tools[params.name](params.arguments, extra)
  })
  return server
}

export const serve = (instructions) => createShop(() => {}, instructions).connect(new StdioServerTransport())

if (process.argv[1] === import.meta.filename) {
  const record = (entry) => appendFileSync(process.env.JOURNAL, `${JSON.stringify(entry)}\n`)
  record({ started: process.pid })
  if (process.argv.includes('--stubborn')) {
    process.on('SIGTERM', () => {})
    setInterval(() => {}, 1000)
  }
  await createShop(record).connect(new StdioServerTransport())
}
