// A shop's site with Turnkeep inside it. The two listen on different ports, so the page calls another origin.
import { createHash, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { defineTool, startTurnkeep, z } from 'turnkeep'
import { createClient } from 'turnkeep/client'

const { MODEL_URL, MODEL = 'qwen3', SHOP_PORT = '8080', TURNKEEP_PORT = '7420' } = process.env
const site = `http://127.0.0.1:${SHOP_PORT}`

const turnkeep = await startTurnkeep({
  port: Number(TURNKEEP_PORT),
  token: process.env.TURNKEEP_TOKEN,
  config: {
    allowedOrigins: [site],
    providers: { local: MODEL_URL ? { type: 'openai-compatible', baseUrl: MODEL_URL } : { type: 'demo' } },
    agents: {
      assistant: {
        model: `local/${MODEL}`,
        instructions: 'You help the visitors of a tea shop. Be brief.',
        tools: { allow: ['my_orders'] },
      },
    },
    // Anyone can become a visitor, so this bounds what they spend together.
    workspaces: { default: { budget: { tokensPerDay: 2_000_000 } } },
  },
  tools: {
    my_orders: defineTool({
      description: 'List the orders of the visitor who is asking.',
      input: z.object({}),
      effect: 'read',
      // Who asks comes from the token, so no message can ask for another visitor's orders.
      run: (_input, { principal }) => [
        { customer: principal.user, item: 'Sencha, 200 g', status: 'shipped' },
      ],
    }),
  },
})

// The site holds an app token, which can mint tokens for its own users and no others.
const admin = createClient(turnkeep)
const appToken = await admin.tokens.create({ name: 'shop', role: 'app' })
const app = createClient({ url: turnkeep.url, token: appToken.token })

/** Stands in for your own sign-in. The cookie is a secret, so only its hash names the visitor. */
function visitorOf(request, response) {
  const cookie = /(?:^|; )visitor=([\w-]{36})/.exec(request.headers.cookie ?? '')?.[1] ?? randomUUID()
  response.setHeader('set-cookie', `visitor=${cookie}; HttpOnly; SameSite=Strict; Max-Age=2592000`)
  return createHash('sha256').update(cookie).digest('hex').slice(0, 24)
}

const files = new Map([
  ['/', ['text/html; charset=utf-8', new URL('index.html', import.meta.url)]],
  ['/widget.js', ['text/javascript', new URL('widget.js', import.meta.url)]],
  ['/turnkeep-client.js', ['text/javascript', new URL(import.meta.resolve('turnkeep/client'))]],
])

async function answer(request, response) {
  if (request.method === 'POST' && request.url === '/chat-token') {
    const user = visitorOf(request, response)
    const { token } = await app.tokens.create({ name: 'widget', role: 'user', user, expires: '15m' })
    return ['application/json', JSON.stringify({ url: turnkeep.url, token })]
  }
  const [type, file] = files.get(request.url) ?? []
  return file && [type, await readFile(file)]
}

const server = createServer(async (request, response) => {
  try {
    const [type = 'text/plain', body] = (await answer(request, response)) ?? []
    response.writeHead(body ? 200 : 404, { 'content-type': type, 'cache-control': 'no-store' }).end(body)
  } catch (error) {
    console.error(error)
    response.writeHead(503).end()
  }
}).listen(Number(SHOP_PORT), '127.0.0.1')
await once(server, 'listening')
console.log(`The shop is open at ${site}`)

// Signals are the application's business.
await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')])
server.close()
await admin.tokens.revoke({ id: appToken.id })
await turnkeep.stop()
