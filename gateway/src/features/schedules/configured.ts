/** Stores the config's schedules and heartbeats as rows at each start and reload, keeping their state and history. */
import { randomUUID } from 'node:crypto'
import {
  type Config,
  canonicalJson,
  DEFAULT_WORKSPACE,
  findAgent,
  type HeartbeatConfig,
  NO_LINEAGE,
  principalId,
  routeTo,
  type ScheduleConfig,
} from '@turnkeep/contracts'
import {
  configuredSchedules,
  databaseTime,
  ensureConversation,
  hashJson,
  insertSchedule,
  lockSchedule,
  lockScheduleList,
  type ScheduleRow,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { authorityWithoutToken } from '../../access/authority.ts'
import type { StoreServices } from '../../core/database/store.ts'
import { query, type StoreError, type Transaction, transaction } from '../../core/database/store.ts'
import type { ScheduleDefinition } from './creating.ts'
import { dueAfter, patchSchedule, stopSchedule } from './locked.ts'

function toDefinition(
  config: Config,
  source: 'config' | 'heartbeat',
  name: string,
  entry: ScheduleConfig,
): ScheduleDefinition {
  const {
    agent: named,
    service = name,
    prompt = '',
    workflow,
    inputs = {},
    deliver,
    tools,
    timezone,
    ...settings
  } = entry
  const agent = (workflow ? config.workflows[workflow]?.agent : named) ?? Object.keys(config.agents)[0] ?? ''
  const surface = source === 'config' ? 'schedule' : 'heartbeat'
  return {
    ...settings,
    workspaceId: findAgent(config, agent)?.workspace ?? DEFAULT_WORKSPACE,
    source,
    name,
    agent,
    prompt,
    workflow: workflow ? { name: workflow, inputs } : null,
    authority: authorityWithoutToken(
      { kind: 'service', name: service, role: 'app' },
      { policySurface: surface, toolLists: tools ? [tools] : [] },
    ),
    lineage: { ...NO_LINEAGE, timezone },
    audience: 'workspace',
    // A token's name cannot contain a colon, so no token shares this schedule's conversations or memories.
    issuer: `${surface}:${service}`,
    route: deliver ? routeTo(deliver) : { surface },
  }
}

function heartbeatAsSchedule(
  agent: string,
  { every, activeHours, checklist, timezone, ...rest }: HeartbeatConfig,
): ScheduleConfig {
  return {
    ...rest,
    timezone,
    agent,
    prompt: checklist ?? '',
    timing: { every, ...(activeHours && { activeHours }) },
    missed: 'skip',
    overlap: 'skip',
  }
}

function isSameSchedule(row: ScheduleRow, { workspaceId, source, name }: ScheduleDefinition): boolean {
  return row.workspaceId === workspaceId && row.source === source && row.name === name
}

async function heartbeatConversation({ db }: Transaction, definition: ScheduleDefinition): Promise<string> {
  const {
    workspaceId,
    agent,
    audience,
    issuer,
    authority: { principal },
  } = definition
  const fresh = {
    id: randomUUID(),
    workspaceId,
    agent,
    audience,
    issuer,
    key: hashJson(['heartbeat', agent]),
  }
  return ensureConversation(db, {
    ...fresh,
    surface: 'heartbeat',
    title: 'Heartbeat',
    openedBy: principalId(principal),
  })
}

async function upsertSchedule(tx: Transaction, definition: ScheduleDefinition): Promise<void> {
  const { db } = tx
  const conversationId =
    definition.source === 'heartbeat' ? await heartbeatConversation(tx, definition) : null
  await lockScheduleList(db, definition.workspaceId)
  const known = (await configuredSchedules(db)).find((each) => isSameSchedule(each, definition))
  const row = known && (await lockSchedule(db, known))
  const fresh = dueAfter(definition.timing, await databaseTime(db))
  if (!row) return void (await insertSchedule(db, { ...definition, conversationId, ...fresh }))
  // An unchanged schedule keeps its stored due time, which is how the scheduler finds the runs that it missed.
  const isRetimed = canonicalJson(row.timing) !== canonicalJson(definition.timing)
  const startsAnew = row.status === 'ended' || (row.status === 'active' && isRetimed)
  await patchSchedule({ ...tx, row }, { ...definition, ...(startsAnew && fresh) })
}

export function definitionsIn(config: Config): ScheduleDefinition[] {
  return [
    ...Object.entries(config.schedules).map(([name, entry]) => toDefinition(config, 'config', name, entry)),
    ...Object.entries(config.heartbeats).map(([agent, entry]) =>
      toDefinition(config, 'heartbeat', agent, heartbeatAsSchedule(agent, entry)),
    ),
  ]
}

export const storeConfiguredSchedules: (config: Config) => Effect.Effect<void, StoreError, StoreServices> =
  Effect.fnUntraced(function* (config) {
    const definitions = definitionsIn(config)
    for (const definition of definitions) yield* transaction((tx) => upsertSchedule(tx, definition))
    for (const known of yield* query(configuredSchedules)) {
      if (known.status === 'ended' || definitions.some((definition) => isSameSchedule(known, definition)))
        continue
      yield* transaction(async (tx) => {
        const row = await lockSchedule(tx.db, known)
        if (row) await stopSchedule({ ...tx, row }, 'ended', 'It is no longer in the config.')
      })
    }
  })
