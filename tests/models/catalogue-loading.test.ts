/** The catalogue is a megabyte of code, so only what needs it may load it. */
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../project/checkout.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { runTurnkeep } from '../rig/processes.ts'
import { until } from '../rig/until.ts'

test('neither the client nor the console holds the catalogue', () => {
  const assets = join(ROOT, 'dist/console/assets')
  const scripts = readdirSync(assets).flatMap((name) => (name.endsWith('.js') ? join(assets, name) : []))
  expect(scripts).not.toEqual([])
  const holdsIt = (path: string) => readFileSync(path, 'utf8').includes('input_mtok')
  expect([join(ROOT, 'dist/client.js'), ...scripts].filter(holdsIt)).toEqual([])
  expect(holdsIt(join(ROOT, 'node_modules/@pydantic/genai-prices/dist/index.js'))).toBe(true)
})

test.each([
  ['openai-compatible', []],
  ['azure', ['@pydantic/genai-prices']],
])(
  'a server on %s, with a key, loads %j',
  async (type, expected) => {
    const folder = mkdtempSync(join(tmpdir(), 'turnkeep-catalogue-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    const file = join(folder, 'turnkeep.yaml')
    const providers = { own: { type, baseUrl: 'http://127.0.0.1:1', apiKey: 'made-up-key' } }
    writeFileSync(file, JSON.stringify({ providers, agents: { helper: { model: 'own/gpt-6-sol' } } }))
    const database = await newDatabase(eitherDatabase)
    const where = 'url' in database ? ['--database-url', database.url] : ['--data-dir', database.dataDir]
    const env = { TURNKEEP_TOKEN: SERVER_TOKEN, NODE_DEBUG: 'esm' }
    const { output } = runTurnkeep(['serve', '--config', file, '--port', '0', ...where], { env })
    await until('it is ready', () => output.stderr.includes('is ready at'))
    const large = ['@pydantic/genai-prices', '@azure/identity']
    expect(large.filter((name) => output.stderr.includes(`node_modules/${name}/`))).toEqual(expected)
  },
  60_000,
)
