import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { getGlobalDispatcher } from 'undici'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startTurnkeep } from '../../cli/src/index.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase, scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'

test('as a library, Turnkeep replaces the global dispatcher only while it runs with a proxy', async () => {
  for (const name of ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy']) vi.stubEnv(name, undefined)
  const [folder, database, original] = [
    scratchFolder(),
    await newDatabase(eitherDatabase),
    getGlobalDispatcher(),
  ]
  const config = join(folder, 'turnkeep.yaml')
  writeFileSync(config, JSON.stringify(configFor({ baseUrl: 'http://127.0.0.1:1' })))
  async function start() {
    const where = 'url' in database ? { databaseUrl: database.url } : database
    const node = await startTurnkeep({ config, port: 0, logLevel: 'silent', ...where })
    onTestFinished(node.stop)
    return node
  }

  const withoutProxy = await start()
  expect(getGlobalDispatcher()).toBe(original)
  await withoutProxy.stop()

  writeFileSync(join(folder, '.env'), 'HTTPS_PROXY=http://127.0.0.1:1\n')
  const withProxy = await start()
  expect(getGlobalDispatcher()).not.toBe(original)
  expect(process.env.HTTPS_PROXY).toBeUndefined()
  expect((await fetch(`${withProxy.url}/healthz`)).status).toBe(200)
  await withProxy.stop()
  expect(getGlobalDispatcher()).toBe(original)
})
