import { expect, test } from 'vitest'
import { fromParts } from './finding.ts'

const OK = { status: 'ok', detail: null, fix: null }

test.each([
  ['warn', { model: 'p/m', tools: ['shell'] }],
  ['ok', { model: 'p/m', tools: ['notes_read'] }],
  ['ok', { model: null, tools: [] }],
])('an MCP server that runs is %s beside the agent %j', (status, agent) => {
  const [finding] = fromParts({
    agents: [agent],
    models: [],
    mcpServers: [{ name: 'notes', ...OK }],
    sandbox: null,
  })
  expect(finding).toMatchObject({
    check: 'mcp',
    status,
    fix: status === 'ok' ? null : expect.stringContaining('notes_*'),
  })
})
