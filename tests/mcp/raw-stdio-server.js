/** An MCP server on stdio whose one tool prints `lines` tiny lines, and then gives back its request as structured content. */
import { createInterface } from 'node:readline'

const tools = [{ name: 'echo', inputSchema: { type: 'object', properties: { id: { type: 'integer' } } } }]

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line)
  const answer = (result, then) =>
    process.stdout.write(`{"jsonrpc":"2.0","id":${id},"result":${result}}\n`, then)
  if (id === undefined) return
  if (method !== 'tools/call') {
    const serverInfo = { name: 'raw', version: '1' }
    return answer(
      JSON.stringify({
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo,
        tools,
      }),
    )
  }
  const { lines = 0, exit } = params.arguments
  process.stdout.write('x\n'.repeat(lines))
  answer(`{"content":[],"structuredContent":${line}}`, () => exit && process.exit())
})
