/** A vendor's key variable is all that a real agent needs. No server is started without a loopback address. */
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { findSecrets } from '@turnkeep/runtime'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { loadConfig } from '../../cli/src/config/load.ts'
import { run } from '../cli/run.ts'
import { apiAt, SERVER_TOKEN } from '../rig/api.ts'
import { newDatabase, scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { runTurnkeep } from '../rig/processes.ts'
import { type StrictServer, startStrictServer } from '../rig/strict-server.ts'
import { until } from '../rig/until.ts'

const KEY = 'made-up-key'
const SDKS = {
  openai: 'openai',
  anthropic: '@anthropic-ai/sdk',
  google: '@google/genai',
  azure: '@azure/identity',
  bedrock: '@aws-sdk/client-bedrock-runtime',
  vertex: '@anthropic-ai/vertex-sdk',
}

let server: StrictServer
beforeAll(async () => {
  server = await startStrictServer()
})
afterAll(() => server.close())

describe('with no config', () => {
  test.each([
    ['openai', 'OPENAI_API_KEY', 'OPENAI_BASE_URL'],
    ['anthropic', 'ANTHROPIC_API_KEY', 'ANTHROPIC_BASE_URL'],
    ['google', 'GEMINI_API_KEY', 'GOOGLE_GEMINI_BASE_URL'],
  ])('the server runs an agent on %s, says so, and loads no other SDK', async (type, key, address) => {
    const database = await newDatabase(eitherDatabase)
    const where = 'url' in database ? ['--database-url', database.url] : ['--data-dir', database.dataDir]
    const env = { [key]: KEY, [address]: server.baseUrl, TURNKEEP_TOKEN: SERVER_TOKEN, NODE_DEBUG: 'esm' }
    const { output } = runTurnkeep(['serve', '--port', '0', ...where], { env })
    const [, url] = await until('it is ready', () => /is ready at (\S+)[\s\S]*Agents.*\n/.exec(output.stderr))
    expect(/Agents.*/.exec(output.stderr)[0]).toMatch(new RegExp(`${type}/.* ${key}.* ${address}`))

    expect((await apiAt(url).ask('Hello')).reply).toMatch(/^re: [\s\S]*Hello/)
    expect([server.calls.at(-1).type, server.objections]).toEqual([type, []])
    expect(JSON.stringify(server.calls.at(-1).headers)).toContain(KEY)
    expect((output.stdout + output.stderr).includes(KEY)).toBe(false)
    expect(Object.values(SDKS).filter((sdk) => output.stderr.includes(`node_modules/${sdk}/`))).toEqual([
      SDKS[type],
    ])
  })

  test.each([
    [{ OPENAI_API_KEY: ' ', OPENAI_BASE_URL: 'http://127.0.0.1:1' }, 'demo'],
    [{ OPENAI_API_KEY: '', ANTHROPIC_API_KEY: KEY, GEMINI_API_KEY: KEY }, 'anthropic'],
    [{ GOOGLE_API_KEY: KEY }, 'google'],
  ])('%o chooses %s', async (env, type) => {
    expect(Object.keys((await loadConfig(undefined, env)).config.providers)).toEqual([type])
  })

  test.each([
    [{ OPENAI_API_KEY: `${KEY}\nmore` }, /^OPENAI_API_KEY: .*one line/],
    [{ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: 'localhost' }, /^OPENAI_BASE_URL: .*http:/],
  ])('a mistake in %o is named by its variable', async (env, message) => {
    await expect(loadConfig(undefined, env)).rejects.toThrow(message)
  })
})

describe('a provider with no apiKey', () => {
  function load(settings: string, env: Record<string, string>) {
    const file = join(scratchFolder(), 'c.yaml')
    writeFileSync(
      file,
      `agents:\n  a: { model: p/m }\nproviders:\n  p:\n    ${settings.replaceAll('; ', '\n    ')}\n`,
    )
    return loadConfig(file, env)
  }

  test('gets its vendor’s key, as a secret, and not its address', async () => {
    const { config } = await load('type: anthropic', {
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_BASE_URL: server.baseUrl,
    })
    expect([config.providers.p.apiKey, config.providers.p.baseUrl]).toEqual([KEY, undefined])
    expect(findSecrets(config, {}, [])).toEqual([KEY])
  })

  test.each([
    ['type: openai; baseUrl: https://api.openai.com/v1', KEY],
    ['type: openai; baseUrl: https://api.openai.com.example/v1', undefined],
    ['type: openai; baseUrl: http://127.0.0.1:1', undefined],
    ['type: openai-compatible; baseUrl: http://127.0.0.1:1', undefined],
    ['type: openai; baseUrl: http://127.0.0.1:1; apiKey: ${OPENAI_API_KEY}', KEY],
    ['type: openai; apiKey: own', 'own'],
  ])('with "%s" has the key %s', async (settings, apiKey) => {
    expect((await load(settings, { OPENAI_API_KEY: KEY })).config.providers.p.apiKey).toBe(apiKey)
  })

  test('is a mistake when its variable is not set', async () => {
    await expect(load('type: google', { OPENAI_API_KEY: KEY })).rejects.toThrow(
      /c\.yaml:\d: providers\.p\.apiKey: There is no key\. Set GOOGLE_API_KEY or GEMINI_API_KEY/,
    )
  })
})

describe('init', () => {
  async function init(env: Record<string, string>, ...flags: string[]) {
    const cwd = scratchFolder()
    const { stdout } = await run(['init', ...flags], { cwd, env })
    const file = join(cwd, 'turnkeep.yaml')
    expect(readFileSync(file, 'utf8')).not.toContain(KEY)
    return { stdout, ...(await loadConfig(file, env)).config }
  }

  test('writes the vendor whose key is set, with its address and the model that was asked for', async () => {
    const env = { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: server.baseUrl }
    expect(await init(env, '--model', 'claude-opus-5-5')).toMatchObject({
      stdout: expect.stringContaining('ANTHROPIC_API_KEY'),
      providers: { anthropic: { type: 'anthropic', apiKey: KEY, baseUrl: server.baseUrl } },
      agents: { helper: { model: 'anthropic/claude-opus-5-5' } },
    })
    expect((await init({ GEMINI_API_KEY: KEY })).agents.helper.model).toBe('google/gemini-flash-latest')
  })

  test('writes a daily budget, which is larger for a model on this machine', async () => {
    const configs = await Promise.all([
      init({ OPENAI_API_KEY: KEY }),
      init({}, '--base-url', 'https://models.example/v1'),
      init({}),
    ])
    expect(configs.map(({ workspaces }) => workspaces.default?.budget.tokensPerDay)).toEqual([5e6, 5e6, 50e6])
  })

  test('gives no vendor’s key to the server that --base-url names', async () => {
    const { providers } = await init({ OPENAI_API_KEY: KEY }, '--base-url', server.baseUrl)
    expect([providers.local.type, providers.local.apiKey]).toEqual(['openai-compatible', undefined])
  })
})
