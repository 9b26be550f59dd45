/** The config's schedules and heartbeats become rows when a gateway starts or reloads. Their state and history are kept. */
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
import type { Draft } from './creating.ts'
import { change, dueAfter, stop } from './locked.ts'

function draftOf(config: Config, source: 'config' | 'heartbeat', name: string, entry: ScheduleConfig): Draft {
  const {
    agent: named,
    service = name,
    prompt = '',
    workflow,
    inputs = {},
    deliver,
    tools,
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
    lineage: NO_LINEAGE,
    audience: 'workspace',
    // No token's name holds a colon, so none shares its conversations or memories.
    issuer: `${surface}:${service}`,
    route: deliver ? routeTo(deliver) : { surface },
  }
}

function asSchedule(
  agent: string,
  { every, activeHours, checklist, ...rest }: HeartbeatConfig,
): ScheduleConfig {
  return {
    ...rest,
    agent,
    prompt: checklist ?? '',
    timing: { every, ...(activeHours && { activeHours }) },
    missed: 'skip',
    overlap: 'skip',
  }
}

function isFor(row: ScheduleRow, { workspaceId, source, name }: Draft): boolean {
  return row.workspaceId === workspaceId && row.source === source && row.name === name
}

async function heartbeatConversation({ db }: Transaction, draft: Draft): Promise<string> {
  const {
    workspaceId,
    agent,
    audience,
    issuer,
    authority: { principal },
  } = draft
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

async function adopt(tx: Transaction, draft: Draft): Promise<void> {
  const { db } = tx
  const conversationId = draft.source === 'heartbeat' ? await heartbeatConversation(tx, draft) : null
  await lockScheduleList(db, draft.workspaceId)
  const known = (await configuredSchedules(db)).find((each) => isFor(each, draft))
  const row = known && (await lockSchedule(db, known))
  const fresh = dueAfter(draft.timing, await databaseTime(db))
  if (!row) return void (await insertSchedule(db, { ...draft, conversationId, ...fresh }))
  // An unchanged schedule keeps its due time, which is how it learns what it missed.
  const isRetimed = canonicalJson(row.timing) !== canonicalJson(draft.timing)
  const startsAnew = row.status === 'ended' || (row.status === 'active' && isRetimed)
  await change({ ...tx, row }, { ...draft, ...(startsAnew && fresh) })
}

export function draftsOf(config: Config): Draft[] {
  return [
    ...Object.entries(config.schedules).map(([name, entry]) => draftOf(config, 'config', name, entry)),
    ...Object.entries(config.heartbeats).map(([agent, entry]) =>
      draftOf(config, 'heartbeat', agent, asSchedule(agent, entry)),
    ),
  ]
}

export const adoptConfig: (config: Config) => Effect.Effect<void, StoreError, StoreServices> =
  Effect.fnUntraced(function* (config) {
    const drafts = draftsOf(config)
    for (const draft of drafts) yield* transaction((tx) => adopt(tx, draft))
    for (const known of yield* query(configuredSchedules)) {
      if (known.status === 'ended' || drafts.some((draft) => isFor(known, draft))) continue
      yield* transaction(async (tx) => {
        const row = await lockSchedule(tx.db, known)
        if (row) await stop({ ...tx, row }, 'ended', 'It is no longer in the config.')
      })
    }
  })
