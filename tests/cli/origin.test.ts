import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { findSecrets } from '@turnkeep/runtime'
import { expect, onTestFinished, test, vi } from 'vitest'
import { loadConfig } from '../../cli/src/config/load.ts'
import { originOf } from '../../cli/src/serve/origin.ts'
import { configFor } from '../rig/config.ts'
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

test('the secrets of the environment are masked where a module could read them', async () => {
  const environment = {
    SHOP_API_KEY: 'the-shop-key',
    PGPASSWORD: 'the-password',
    CACHE_URL: 'redis://ann:in-a-url@cache.example',
    GIT_AUTHOR_NAME: 'Ada Lovelace',
    SHOP_URL: 'https://shop.example',
  }
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value)
  onTestFinished(() => void vi.unstubAllEnvs())
  async function secretsWith(tools: object) {
    const file = join(scratchFolder(), 'turnkeep.yaml')
    writeFileSync(file, JSON.stringify(configFor({ baseUrl: 'http://127.0.0.1:1/v1' }, { tools })))
    const loaded = await loadConfig(file)
    const secrets = findSecrets(loaded.config, originOf(loaded, '.').variables, [])
    return secrets.filter((secret) => Object.values(environment).join().includes(secret)).sort()
  }
  const stock = { type: 'module', path: 'stock.ts' }
  expect(await secretsWith({ stock })).toEqual(['in-a-url', 'the-password', 'the-shop-key'])
  expect(await secretsWith({})).toEqual([])
})
