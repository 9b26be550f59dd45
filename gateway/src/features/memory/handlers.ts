import { type Memory, type MemoryAudience, mapList, NO_MARK, type Output, quote } from '@turnkeep/contracts'
import {
  findMemory,
  findPerson,
  type IndexSelection,
  insertAuditUnlessRecent,
  listMemories,
  type MemoryRow,
  type Sql,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { agentsOf, type Caller, chooseAgent } from '../../access/caller.ts'
import { isReadingOthersPrivateData } from '../../access/data-classes.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { WHOLE_WORKSPACE } from '../../access/scope.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { search } from '../search/search.ts'
import { forgetMemory, type Owner, writeMemory } from './writing.ts'

function toMemory({ id, text, audience, source, createdAt }: MemoryRow): Memory {
  return { id, text, audience, source, createdAt: createdAt.toISOString() }
}

const workspaceOfAgent: (caller: Caller, agent: string) => Api<string> = Effect.fnUntraced(
  function* (caller, agent) {
    return (yield* chooseAgent(agentsOf(caller, (yield* ActiveConfig).config), agent)).workspace
  },
)

async function ownerOf(db: Sql, workspaceId: string, agent: string, id: string): Promise<Owner> {
  const memory = await findMemory(db, { workspaceId, memory: { agent } }, id)
  if (!memory) throw notFound('memory', id)
  return { workspaceId, agent, audience: memory.audience }
}

/** Refuses an audience that names nobody, such as a misspelt person. Such a memory would never be recalled. */
async function checkAudience(db: Sql, { workspaceId, audience }: Owner): Promise<void> {
  const [kind, id = ''] = audience.split(/:(.*)/s)
  if (kind === WHOLE_WORKSPACE) return
  if (id === '' || (kind === 'person' && (await findPerson(db, workspaceId, id))?.id !== id)) {
    throw refuse(
      'invalid_request',
      `audience: ${quote(audience)} names no ${kind}. Check what follows the colon.`,
    )
  }
}

async function writeAsOperator(
  db: Sql,
  { principal }: Caller,
  owner: Owner,
  text: string,
  replaces: string | undefined,
): Promise<Output<'memories.create'>> {
  const memory = await writeMemory(db, owner, {
    text,
    source: { kind: 'api', principal },
    mark: NO_MARK,
    replaces,
  })
  // No `maxItems` is given, as an operator's writes have no limit. So the only failure is `gone`.
  if (typeof memory === 'string') throw notFound('memory', replaces ?? '')
  return { ...toMemory(memory), duplicate: memory.duplicate }
}

const searchMemories = Effect.fnUntraced(function* (selection: IndexSelection, text: string, limit: number) {
  const { memory } = yield* search({ selection, text, limits: { memory: limit } })
  return { items: memory.flatMap(({ source, ...item }) => (source ? [{ ...item, source }] : [])), next: null }
})

/** Records whose private memories an operator is about to see. */
function auditReading(
  caller: Caller,
  workspaceId: string,
  agent: string,
  audiences: MemoryAudience[],
): Api<void> {
  const others = new Set(audiences.filter((each) => isReadingOthersPrivateData(caller, each)))
  const entry = { workspaceId, actor: caller.principal, what: 'memory.opened', detail: { agent } }
  return query(async (db) => {
    for (const target of others) await insertAuditUnlessRecent(db, { ...entry, target })
  })
}

export const memoryHandlers: Handlers<
  'memories.create' | 'memories.list' | 'memories.correct' | 'memories.forget'
> = {
  'memories.create': Effect.fnUntraced(function* (
    caller,
    { agent, text, audience = WHOLE_WORKSPACE, supersedes },
  ) {
    const owner = { workspaceId: yield* workspaceOfAgent(caller, agent), agent, audience }
    return yield* transaction(async ({ db }) => {
      await checkAudience(db, owner)
      const old = supersedes === undefined ? owner : await ownerOf(db, owner.workspaceId, agent, supersedes)
      if (old.audience !== audience) {
        throw refuse(
          'invalid_request',
          `supersedes: That memory's audience is ${old.audience}. Give the same one.`,
        )
      }
      return writeAsOperator(db, caller, owner, text, supersedes)
    })
  }),

  'memories.list': Effect.fnUntraced(function* (caller, { agent, q, audience, ...paging }) {
    const workspaceId = yield* workspaceOfAgent(caller, agent)
    const selection: IndexSelection = {
      workspaceId,
      memory: { agent, audiences: audience && [WHOLE_WORKSPACE, audience] },
    }
    const list = q
      ? yield* searchMemories(selection, q, paging.limit)
      : yield* query((db) => listMemories(db, selection, paging))
    yield* auditReading(
      caller,
      workspaceId,
      agent,
      list.items.map((memory) => memory.audience),
    )
    return mapList(toMemory)(list)
  }),

  'memories.correct': Effect.fnUntraced(function* (caller, { agent, id, text }) {
    const workspaceId = yield* workspaceOfAgent(caller, agent)
    return yield* transaction(async ({ db }) =>
      writeAsOperator(db, caller, await ownerOf(db, workspaceId, agent, id), text, id),
    )
  }),

  'memories.forget': Effect.fnUntraced(function* (caller, { agent, id }) {
    const workspaceId = yield* workspaceOfAgent(caller, agent)
    return yield* transaction(async ({ db }) => {
      const owner = await ownerOf(db, workspaceId, agent, id)
      if (!(await forgetMemory(db, owner, id, caller.principal))) throw notFound('memory', id)
      return { id }
    })
  }),
}
