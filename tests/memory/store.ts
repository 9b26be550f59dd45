/** Memory with no node around it. */
import { Config } from '@turnkeep/contracts'
import { type Database, ensureWorkspaces, insertItems, lockSearchIndex } from '@turnkeep/db'
import { Effect } from 'effect'
import type { Place } from '../../gateway/src/access/scope.ts'
import { Store } from '../../gateway/src/core/database/store.ts'
import { ActiveConfig } from '../../gateway/src/core/node/node.ts'
import { recall } from '../../gateway/src/features/memory/recall.ts'
import { toItem } from '../../gateway/src/features/memory/writing.ts'
import { configFor } from '../rig/config.ts'

const BATCH = 2000

export const admin = { kind: 'service', name: 'server', role: 'admin' } as const

/** Makes these agent-wide memories, in bulk. */
export async function load(database: Database, agent: string, texts: string[]) {
  await ensureWorkspaces(database.sql, ['default'])
  for (let start = 0; start < texts.length; start += BATCH) {
    const items = texts.slice(start, start + BATCH).map(toItem)
    await database.transaction(async ({ db }) => {
      const index = await lockSearchIndex(db, {
        workspaceId: 'default',
        kind: 'memory',
        name: agent,
        audience: 'workspace',
      })
      await insertItems(db, index, { source: { kind: 'api', principal: admin } }, items)
    })
  }
}

export const configOf = (agents: Record<string, object>) =>
  Config.parse(configFor({ baseUrl: 'http://127.0.0.1/unused' }, { agents }))

/** `recall` as a turn calls it, by default in a person's conversation with `helper`. */
export function recaller(database: Database, config: Config) {
  return (text: string, place: Partial<Place> = {}) =>
    recall(
      { workspaceId: 'default', agent: 'helper', audience: 'person:ann', issuer: 'shop', ...place },
      text,
    ).pipe(
      Effect.provideService(Store, database),
      Effect.provideService(ActiveConfig, { config, secrets: [] }),
      Effect.runPromise,
    )
}
