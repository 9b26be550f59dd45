import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { findSecrets } from '@turnkeep/runtime'
import { expect, test } from 'vitest'
import { loadConfig } from '../../cli/src/config/load.ts'
import { originOf } from '../../cli/src/serve/origin.ts'
import { scratchFolder } from '../rig/databases.ts'

test('an MCP server’s envFile is private, and its secrets are those of every tool', async () => {
  const folder = scratchFolder()
  const server = (name: string) => [name, { command: 'true', envFile: `${name}.env` }]
  const config = {
    providers: { local: { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:1/v1' } },
    agents: { helper: { model: 'local/any' } },
    mcpServers: Object.fromEntries(['a', 'b', 'missing'].map(server)),
  }
  writeFileSync(join(folder, 'turnkeep.yaml'), JSON.stringify(config))
  writeFileSync(join(folder, 'a.env'), 'API_KEY=first-one\nMODE=production')
  writeFileSync(join(folder, 'b.env'), 'API_KEY=second-one\nDB=postgres://ann:third-one@db.example/')
  const loaded = await loadConfig(join(folder, 'turnkeep.yaml'))
  const { privatePaths, variables } = originOf(loaded, folder)
  expect(privatePaths).toContain(join(folder, 'a.env'))
  expect(findSecrets(loaded.config, variables, []).sort()).toEqual(['first-one', 'second-one', 'third-one'])
})
