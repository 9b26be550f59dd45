import { describe, expect, onTestFinished, test } from 'vitest'
import { listOf } from '../inputs/costly.ts'
import { openSource } from './opened.ts'
import { startRawMcpServer } from './raw-server.ts'

async function open(server: object) {
  const source = await openSource({ raw: server })
  onTestFinished(source.close)
  return source
}

async function serve(as: 'json' | 'events') {
  const server = await startRawMcpServer(as)
  onTestFinished(server.close)
  return server
}

const manyRows = JSON.stringify({ rows: Array.from({ length: 60_000 }, (_, id) => ({ id })) })

describe.each(['json', 'events'] as const)('a result that is sent as %s', (as) => {
  test('arrives whole with more values than the main thread parses, and is an error past the limit', async () => {
    const server = await serve(as)
    const source = await open({ url: server.url })
    server.result = `{"structuredContent":${manyRows}}`
    expect(await source.text('raw_answer')).toBe(manyRows)
    server.result = `{"structuredContent":{"rows":${listOf('{}', 6_100_000)}}}`
    expect(await source.text('raw_answer')).toMatch(/^broke: .*holds more than 2000000 values/)
    server.result = `{"content":[],"_meta":${manyRows}}`
    expect(await source.text('raw_answer')).toMatch(/^broke: .*holds more than 100000 values/)
  })
})

test('a large result arrives from a process that exits as soon as it has written it', async () => {
  const script = `require('node:readline').createInterface(process.stdin).on('line', (line) => {
    const { id, method, params } = JSON.parse(line)
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: {}, serverInfo: { name: 'a', version: '1' } },
      'tools/list': { tools: [{ name: 'answer' }] },
      'tools/call': { structuredContent: { rows: Array.from({ length: 60000 }, (_, id) => ({ id })) } },
    }[method]
    if (result) process.stdout.write(JSON.stringify({ jsonrpc: '2.0', id, result }) + '\\n', () => method === 'tools/call' && process.exit())
  })`
  const source = await open({ command: process.execPath, args: ['-e', script] })
  expect(await source.text('raw_answer')).toBe(manyRows)
})

test.each([
  ['more than 2000 tools', Array.from({ length: 2001 }, (_, index) => ({ name: `t${index}` }))],
  ['more than 2000000 characters', [{ name: 'a', description: 'a'.repeat(2_000_000) }]],
])('a server whose list has %s is reported', async (problem, tools) => {
  const server = Object.assign(await serve('json'), { tools })
  const source = await open({ url: server.url })
  expect(await source.names()).toEqual([])
  expect(source.alerts.get('mcpServers.raw')).toContain(problem)
})
