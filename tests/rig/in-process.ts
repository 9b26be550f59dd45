/** Whole nodes inside the test's own process, for all that needs no signal. */
import { configWith } from '@turnkeep/contracts'
import { listingsOf } from '@turnkeep/contracts/catalogue'
import type { DatabaseLocation } from '@turnkeep/db'
import { type NodeRole, startNode } from '@turnkeep/gateway'
import { pino } from 'pino'
import { afterAll, beforeAll, expect } from 'vitest'
import { connectors } from '../../cli/src/serve/connectors.ts'
import { type Api, apiAt, SECRET_KEY, SERVER_TOKEN } from './api.ts'
import { type ConfigParts, configFor } from './config.ts'
import { type DatabaseKind, newDatabase } from './databases.ts'
import { type ModelServer, startModelServer } from './model-server.ts'

export async function startInProcess(
  database: DatabaseLocation,
  config: object,
  role: NodeRole = 'all',
  port = 0,
  consoleFolder?: string,
) {
  const logs: string[] = []
  const node = await startNode({
    config: configWith(listingsOf).parse(config),
    connectors,
    database,
    role,
    host: '127.0.0.1',
    port,
    consoleFolder,
    token: SERVER_TOKEN,
    secretKeys: [SECRET_KEY],
    version: '0.0.0',
    logger: pino({ level: 'debug' }, { write: (line) => logs.push(line) }),
  })
  return { ...node, logs, api: apiAt(node.url) }
}

/** One node and one model server for a whole suite. The fields are there once its tests run. */
export function useNode(kind: DatabaseKind, parts: ConfigParts | (() => ConfigParts) = {}) {
  const rig = {} as { api: Api; model: ModelServer; logs: string[]; database: DatabaseLocation }
  let stop = async () => {}
  beforeAll(async () => {
    const [model, database] = [await startModelServer(), await newDatabase(kind)]
    const node = await startInProcess(
      database,
      configFor(model, typeof parts === 'function' ? parts() : parts),
    )
    Object.assign(rig, { model, database, api: node.api, logs: node.logs })
    stop = () => node.stop().then(model.close)
  })
  afterAll(async () => {
    await stop()
    expect(rig.logs.filter((line) => JSON.parse(line).level >= 50)).toEqual([])
  })
  return rig
}
