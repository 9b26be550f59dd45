/** What the benchmarks measure. Each starts on an empty database, and serves `/v1/chat/completions`. */
import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { apiAt } from '../tests/rig/api.ts'
import { configFor } from '../tests/rig/config.ts'
import type { Target } from './client.ts'
import { startPeer, startTurnkeep } from './processes.ts'
import type { Bench } from './setting.ts'

const MEMORIES = 50

export interface Setup {
  /** Without one, it runs on the embedded database. */
  databaseUrl?: string
  /** The last takes the requests. */
  roles?: string[]
  slots?: number
}

/** With auth, recall and a budget. */
export async function turnkeep(
  bench: Bench,
  { databaseUrl, roles = ['all'], slots }: Setup,
): Promise<Target & { pid: number }> {
  const folder = mkdtempSync(join(bench.folder, 'node-'))
  const helper = { tools: { allow: ['memory_*'], ask: ['memory_write'] }, budget: { tokensPerDay: 2e9 } }
  const parts = { agents: { helper }, limits: { requestsPerMinute: 1e6 }, runtime: { slots } }
  writeFileSync(join(folder, 'turnkeep.yaml'), JSON.stringify(configFor({ baseUrl: bench.modelUrl }, parts)))
  const where = databaseUrl ? ['--database-url', databaseUrl] : []
  let last = { url: '', pid: 0 }
  for (const role of roles) last = await bench.keep(startTurnkeep(folder, ...where, '--role', role))
  const api = apiAt(last.url)
  // Each shares a word with every message, so that recall has to rank them all.
  for (let index = 0; index < MEMORIES; index++)
    await api.ok('POST', '/agents/helper/memories', { text: `Fact ${index} is about message routing.` })
  return { url: last.url, pid: last.pid, token: (await api.as('app')).token }
}

type Subject = (bench: Bench) => Promise<Target>

const peer =
  (file: string): Subject =>
  async ({ keep, newDatabase, modelUrl }) => {
    const { url } = await keep(startPeer(file, await newDatabase(), modelUrl))
    return { url, token: 'none' }
  }

export const subjects: Record<string, Subject> = {
  floor: peer('floor.js'),
  'queued-floor': peer('queued-floor.js'),
  langgraph: peer('langgraph.js'),
  dbos: peer('dbos.js'),
  turnkeep: async (bench) => turnkeep(bench, { databaseUrl: await bench.newDatabase() }),
  'turnkeep-split': async (bench) =>
    turnkeep(bench, { databaseUrl: await bench.newDatabase(), roles: ['runtime', 'gateway'] }),
  'turnkeep-embedded': (bench) => turnkeep(bench, {}),
}
