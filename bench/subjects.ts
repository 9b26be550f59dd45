/** What the benchmarks measure. Each starts on an empty database, and serves `/v1/chat/completions`. */
import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { apiAt } from '../tests/rig/api.ts'
import { configFor } from '../tests/rig/config.ts'
import type { Target } from './client.ts'
import { pathOf, startCheckout, startPeer } from './processes.ts'
import type { Bench } from './setting.ts'

const MEMORIES = 50

/** In a `tool` turn the model calls one unsafe tool before it replies. */
export type TurnKind = 'plain' | 'tool'

export interface Running extends Target {
  /** The process that takes the requests. */
  pid: number
  /** That one, and the subject's other Node processes. */
  pids: number[]
}

export interface Setup {
  /** Without one, it runs on the embedded database. */
  databaseUrl?: string
  /** The last takes the requests. */
  roles?: string[]
  slots?: number
  kind?: TurnKind
  /** The folder whose build runs. The default is this checkout. */
  checkout?: string | undefined
}

/** With auth, recall and a budget. */
export async function turnkeep(
  bench: Bench,
  { databaseUrl, roles = ['all'], slots, kind = 'plain', checkout = pathOf('..') }: Setup,
): Promise<Running> {
  const folder = mkdtempSync(join(bench.folder, 'node-'))
  const tools = kind === 'tool' ? { place_order: { type: 'module', path: pathOf('order-module.js') } } : {}
  const policy = { allow: ['memory_*', ...Object.keys(tools)], ask: ['memory_write'] }
  const helper = { tools: policy, budget: { tokensPerDay: 2e9 } }
  const parts = { agents: { helper }, tools, limits: { requestsPerMinute: 1e6 }, runtime: { slots } }
  writeFileSync(join(folder, 'turnkeep.yaml'), JSON.stringify(configFor({ baseUrl: bench.modelUrl }, parts)))
  const where = databaseUrl ? ['--database-url', databaseUrl] : []
  let last = { url: '', pid: 0 }
  const pids = []
  for (const role of roles) {
    last = await bench.keep(startCheckout(checkout, folder, ...where, '--role', role))
    pids.push(last.pid)
  }
  const api = apiAt(last.url)
  // Each shares a word with every message, so that recall has to rank them all.
  for (let index = 0; index < MEMORIES; index++)
    await api.ok('POST', '/agents/helper/memories', { text: `Fact ${index} is about message routing.` })
  return { url: last.url, pid: last.pid, pids, token: (await api.as('app')).token }
}

/** `baseline` is the folder of another built checkout. */
type Subject = (bench: Bench, kind: TurnKind, baseline?: string) => Promise<Running>

const peer =
  (file: string): Subject =>
  async ({ keep, newDatabase, modelUrl }, kind) => {
    const { url, pid } = await keep(startPeer(file, await newDatabase(), modelUrl, kind))
    return { url, pid, pids: [pid], token: 'none' }
  }

export const subjects: Record<string, Subject> = {
  floor: peer('floor.js'),
  'queued-floor': peer('queued-floor.js'),
  langgraph: peer('langgraph.js'),
  dbos: peer('dbos.js'),
  turnkeep: async (bench, kind) => turnkeep(bench, { kind, databaseUrl: await bench.newDatabase() }),
  baseline: async (bench, kind, checkout) =>
    turnkeep(bench, { kind, checkout, databaseUrl: await bench.newDatabase() }),
  'turnkeep-split': async (bench, kind) =>
    turnkeep(bench, { kind, databaseUrl: await bench.newDatabase(), roles: ['runtime', 'gateway'] }),
  'turnkeep-embedded': (bench, kind) => turnkeep(bench, { kind }),
  'baseline-embedded': (bench, kind, checkout) => turnkeep(bench, { kind, checkout }),
}
