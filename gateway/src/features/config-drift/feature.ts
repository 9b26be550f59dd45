/** Each node reads its own config file, so the nodes compare their configs. Only hashes reach the database. */
import { type Config, workspacesOf } from '@turnkeep/contracts'
import { closeAlert, compareWithPeers, hashJson, raiseAlert } from '@turnkeep/db'
import { Effect } from 'effect'
import { query, Store } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { every } from '../../core/node/worker.ts'

const COMPARE_INTERVAL_MS = 2000
/** Configs may differ for this long without an alert, because nodes never reload in the same instant. */
const MAX_DRIFT_MS = 5000
/** Enough to tell two values apart, and too little to confirm a guess at a secret by itself. */
const HASH_LENGTH = 6

const fingerprints = new WeakMap<Config, string>()

/** A list of `section:hash`, for each section except `runtime`, which may differ from machine to machine. */
export function fingerprintOf(config: Config): string {
  const known = fingerprints.get(config)
  if (known) return known
  const { runtime: _, ...sections } = { ...config, agents: [Object.keys(config.agents)[0], config.agents] }
  const hashes = Object.entries(sections).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}:${hashJson(value).slice(0, HASH_LENGTH)}`,
  )
  fingerprints.set(config, hashes.join(' '))
  return hashes.join(' ')
}

/** The names of the sections in which these fingerprints differ. */
export function differingSections(all: readonly string[]): string[] {
  const lists = all.map((fingerprint) => fingerprint.split(' '))
  const unshared = lists.flat().filter((hash) => !lists.every((list) => list.includes(hash)))
  return [...new Set(unshared.map((hash) => hash.slice(0, hash.indexOf(':'))))].sort()
}

const watchForDrift = Effect.gen(function* () {
  const [node, active] = [yield* NodeInfo, yield* ActiveConfig]
  if (!(yield* Store).shared) return
  let lastEqualAt = performance.now()
  let wasDrifting: boolean | undefined
  let alertWorkspaceId: string | undefined

  const compare = Effect.gen(function* () {
    const own = fingerprintOf(active.config)
    const others = yield* query((db) => compareWithPeers(db, node.id, 'config', own))
    const sections = differingSections([own, ...others])
    const isDrifting = sections.length > 0
    if (!isDrifting) lastEqualAt = performance.now()
    if (isDrifting === wasDrifting || (isDrifting && performance.now() - lastEqualAt < MAX_DRIFT_MS)) return

    const workspaceId = alertWorkspaceId ?? workspacesOf(active.config)[0]
    const key = { workspaceId, kind: 'config', target: 'drift' } as const
    const detail = `The nodes’ configs differ in: ${sections.join(', ')}. Give each the same file and variables. "turnkeep doctor" names the nodes.`
    yield* query<unknown>((db) =>
      isDrifting ? raiseAlert(db, { ...key, detail }) : closeAlert(db, key, null),
    )
    if (isDrifting) yield* Effect.logWarning('The nodes’ configs differ', { sections })
    wasDrifting = isDrifting
    alertWorkspaceId = isDrifting ? workspaceId : undefined
  })
  yield* every(COMPARE_INTERVAL_MS, 'Comparing configs', compare)
})

/** Raises an alert when the nodes' configs differ. */
export const configDriftFeature: Feature = {
  workers: { everyNode: [watchForDrift] },
}
