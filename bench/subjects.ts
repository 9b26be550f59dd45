/** What the benchmark of turns compares. Each starts on an empty database, and serves `/v1/chat/completions`. */
import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { apiAt } from '../tests/rig/api.ts'
import { configFor } from '../tests/rig/config.ts'
import { type Started, startPeer, startTurnkeep } from './processes.ts'

export interface Bench {
  folder: string
  modelUrl: string
  newDatabase(): Promise<string>
  /** Stops it when the subject has been measured. */
  keep(process: Promise<Started>): Promise<Started>
}

type Subject = (bench: Bench) => Promise<{ url: string; token: string }>

const MEMORIES = 50

const peer =
  (file: string): Subject =>
  async ({ keep, newDatabase, modelUrl }) => {
    const { url } = await keep(startPeer(file, await newDatabase(), modelUrl))
    return { url, token: 'none' }
  }

/** The last of `roles` takes the requests. */
const turnkeep =
  (roles: string[], database: 'postgres' | 'embedded'): Subject =>
  async (bench) => {
    const folder = mkdtempSync(join(bench.folder, 'node-'))
    const helper = { tools: { allow: ['memory_*'] }, budget: { tokensPerDay: 2e9 } }
    const parts = { agents: { helper }, limits: { requestsPerMinute: 1e6 } }
    writeFileSync(
      join(folder, 'turnkeep.yaml'),
      JSON.stringify(configFor({ baseUrl: bench.modelUrl }, parts)),
    )
    const where = database === 'postgres' ? ['--database-url', await bench.newDatabase()] : []
    let url = ''
    for (const role of roles) ({ url } = await bench.keep(startTurnkeep(folder, ...where, '--role', role)))
    const api = apiAt(url)
    // Each shares a word with every message, so that recall has to rank them all.
    for (let index = 0; index < MEMORIES; index++)
      await api.ok('POST', '/agents/helper/memories', { text: `Fact ${index} is about message routing.` })
    return { url, token: (await api.as('app')).token }
  }

export const subjects: Record<string, Subject> = {
  floor: peer('floor.js'),
  'queued-floor': peer('queued-floor.js'),
  langgraph: peer('langgraph.js'),
  dbos: peer('dbos.js'),
  turnkeep: turnkeep(['all'], 'postgres'),
  'turnkeep-split': turnkeep(['runtime', 'gateway'], 'postgres'),
  'turnkeep-embedded': turnkeep(['all'], 'embedded'),
}
