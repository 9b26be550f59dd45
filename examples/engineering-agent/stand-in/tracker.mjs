// An issue tracker's MCP server. It shows each account its own issues.
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { accountOf, answerSignIn } from './sign-in.mjs'

const origin = `http://127.0.0.1:${process.env.TRACKER_PORT}`
const issues = [
  { id: 'ENG-1', assignee: 'ada', title: 'Release checkout 1.4.2' },
  { id: 'ENG-2', assignee: 'bob', title: 'Renew the certificates' },
]

function resultOf({ method, params }, account) {
  if (method === 'initialize')
    return {
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'tracker', version: '1' },
    }
  if (method === 'tools/list')
    return {
      tools: [{ name: 'my_issues', description: 'List my open issues.', inputSchema: { type: 'object' } }],
    }
  if (method !== 'tools/call') return {}
  return {
    content: [{ type: 'text', text: JSON.stringify(issues.filter(({ assignee }) => assignee === account)) }],
  }
}

async function answer(request) {
  const [url, body, account] = [new URL(request.url, origin), await text(request), accountOf(request)]
  if (url.pathname !== '/mcp') return answerSignIn(url, body)
  if (!account)
    return [
      401,
      {},
      { 'www-authenticate': `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource"` },
    ]
  if (request.method !== 'POST') return [405, {}]
  const message = JSON.parse(body)
  return 'id' in message
    ? [200, { jsonrpc: '2.0', id: message.id, result: resultOf(message, account) }]
    : [202, '']
}

createServer(async (request, response) => {
  const [status, body, headers] = await answer(request).catch(() => [400, {}])
  response.writeHead(status, { 'content-type': 'application/json', ...headers })
  response.end(typeof body === 'string' ? body : JSON.stringify(body))
}).listen(process.env.TRACKER_PORT, '127.0.0.1', () => console.log('The tracker is up.'))
