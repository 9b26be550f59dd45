/** No container runs here. The nodes run as processes, with the commands, variables and health check of the files. */
import { execFile } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { apiAt, SERVER_TOKEN } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { scratchFolder } from '../rig/databases.ts'
import { freePort } from '../rig/ports.ts'
import { runTurnkeep } from '../rig/processes.ts'
import { until } from '../rig/until.ts'

const read = (name: string) => readFileSync(join(import.meta.dirname, '../..', name), 'utf8')
const { services } = parse(read('docker-compose.yml'), { merge: true })

test('each secret must be given, and only the gateway has a port, on loopback', () => {
  const secrets = Object.values(services).flatMap(({ environment }) =>
    Object.entries(environment).filter(([name]) => /PASSWORD|TOKEN/.test(name)),
  )
  expect(secrets).toHaveLength(5)
  for (const [, value] of secrets) expect(value).toMatch(/^\$\{\w+:\?[^}]+\}$/)
  expect(Object.values(services).flatMap(({ ports }) => ports ?? [])).toEqual(['127.0.0.1:7420:7420'])
})

test('the services’ commands answer a message, and the image’s health check follows the database', async (context) => {
  const { model, proxy: startProxy } = await startCluster(context)
  const proxy = await startProxy()
  const file = join(scratchFolder(), 'turnkeep.yaml')
  writeFileSync(file, JSON.stringify(configFor(model)))
  const [, ...check] = JSON.parse(/^HEALTHCHECK[^[]+(.+)$/m.exec(read('Dockerfile'))[1])
  const here = {
    TURNKEEP_CONFIG: file,
    TURNKEEP_DATABASE_URL: proxy.url,
    TURNKEEP_TOKEN: SERVER_TOKEN,
    PGPASSWORD: 'x',
  }

  async function up({ command, environment }) {
    const env = Object.fromEntries(Object.keys(environment).map((name) => [name, here[name]]))
    env.TURNKEEP_PORT = String(await freePort())
    runTurnkeep(command, { env })
    const isHealthy = () => promisify(execFile)(process.execPath, check, { env }).then(Boolean, () => false)
    await until('it is healthy', isHealthy)
    return { url: `http://127.0.0.1:${env.TURNKEEP_PORT}`, isHealthy }
  }
  const [gateway, runtime] = await Promise.all([up(services.gateway), up(services.runtime)])
  expect((await apiAt(gateway.url).ask('hello')).reply).toBe('re: hello')
  await proxy.close()
  await until('it is unhealthy', async () => !(await runtime.isHealthy()))
})
