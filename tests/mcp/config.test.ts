import { writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { ToolName } from '@turnkeep/contracts'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { loadConfig } from '../../cli/src/config/load.ts'
import { nameOf, namespaceOf } from '../../runtime/src/tools/mcp/names.ts'
import { scratchFolder } from '../rig/databases.ts'
import { openSource } from './opened.ts'

async function paste(servers: object) {
  const file = join(scratchFolder(), 'turnkeep.yaml')
  const ours = 'providers: { demo: { type: demo } }\nagents: { demo: { model: demo/scripted } }\n'
  writeFileSync(file, `${ours}"mcpServers": ${JSON.stringify(servers, null, 2)}\n`)
  return { folder: dirname(file), servers: (await loadConfig(file, { TOKEN: 'abc' })).config.mcpServers }
}

test('a block from another client is read as it is', async () => {
  const { servers, folder } = await paste({
    'My Files': {
      command: 'npx',
      args: ['-y', '${workspaceFolder}${/}docs', '${userHome}', 8080],
      env: { KEY: '${env:TOKEN}', DEBUG: true },
      autoApprove: ['read'],
      alwaysAllow: [],
      disabled: false,
      timeout: 60,
    },
    'docs.example': { type: 'streamableHttp', url: 'https://example.com/mcp', timeout: 30000 },
    old: { transport: 'SSE', serverUrl: 'https://example.com/sse', headers: { 'X-Key': '${env:TOKEN}' } },
    remote: { command: 'mcp-remote', args: ['Authorization:${AUTH}'], env: { AUTH: 'Bearer abc' } },
    off: { url: '${env:NOT_SET}', disabled: true },
  })
  expect(servers).toMatchObject({
    'My Files': {
      args: ['-y', join(folder, 'docs'), homedir(), '8080'],
      env: { KEY: 'abc', DEBUG: 'true' },
      timeout: 60_000,
    },
    'docs.example': { type: 'http', timeout: 30_000 },
    old: { type: 'sse', url: 'https://example.com/sse', headers: { 'X-Key': 'abc' } },
    remote: { args: ['Authorization:${AUTH}'] },
    off: null,
  })
})

test.each([
  [{}, 'Give either "command"'],
  [{ type: 'stdio', url: 'https://example.com' }, 'takes "command" and no "url"'],
  [{ command: 'x', toolSetings: {} }, 'Did you mean "toolSettings"?'],
  [{ command: 'x', env: { A: '${env:TOKN}' } }, 'Did you mean TOKEN?'],
])('the server %j is a mistake', async (server, message) => {
  await expect(paste({ server })).rejects.toThrow(message)
})

test('an envFile that is missing stops the start', async () => {
  await expect(openSource({ shop: { command: 'sh', envFile: 'gone.env' } })).rejects.toThrow(
    /mcpServers\.shop\.envFile: .*gone\.env cannot be read/,
  )
})

test('names are legal, distinct, and the same in any order', () => {
  const name = fc.string({
    unit: fc.constantFrom('a', '_', '.', ' ', '1', 'é', 'a'.repeat(30)),
    minLength: 1,
    maxLength: 4,
  })
  const names = fc.uniqueArray(name, { minLength: 1, maxLength: 8 })
  const property = fc.property(names, names, (servers, tools) => {
    const under = (allServers: string[], allTools: string[]) =>
      servers.flatMap((server) =>
        tools.map((tool) => nameOf(namespaceOf(server, allServers), tool, allTools)),
      )
    const all = under(servers, tools)
    expect(all.filter((name) => !ToolName.safeParse(name).success)).toEqual([])
    expect(new Set(all).size).toBe(all.length)
    expect(under(servers.toReversed(), tools.toReversed())).toEqual(all)
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test('no server can put a tool under the name of another', () => {
  const git = namespaceOf('git', ['git', 'git_hub'])
  expect(nameOf(git, 'push', [])).toBe('git_push')
  expect(nameOf(git, 'hub_push', [])).toMatch(/^git_[0-9a-f]{8}_hub_push$/)
})
