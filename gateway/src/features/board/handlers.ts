import { isOperator, mapList, NO_LINEAGE, type OperationName, type WorkItem } from '@turnkeep/contracts'
import {
  findItem,
  type ItemRow,
  insertAuditUnlessRecent,
  listChanges,
  listItems,
  listSignals,
  type Sql,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { authorityOf } from '../../access/authority.ts'
import { type Caller, ownAudience, ownIssuer } from '../../access/caller.ts'
import { isReadingOthersPrivateData } from '../../access/data-classes.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import { query, readAtOneMoment, transaction } from '../../core/database/store.ts'
import { openConversation, readInConversation } from '../../core/feed/conversations.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { type Actor, makerOf } from './actor.ts'
import { closeItem, createItem, editItem, moveItem, reviseItem } from './items.ts'
import type { Edit } from './locked-item.ts'
import { attachArtifact, pinValue, recordDecision } from './records.ts'
import { cancelSignal, setSignal } from './signals.ts'
import { addTasks, reviseTask } from './tasks.ts'
import { readItem, toChange, toSignal, toSummary } from './views.ts'

/** Work that a caller creates has the same audience as the caller's own conversations. */
export function actorOfCaller(caller: Caller, workspaceId: string, shared = false): Actor {
  if (shared && !isOperator(caller.principal.role))
    throw refuse('forbidden', 'Only an operator may share work with the whole workspace. Leave out "shared".')
  return {
    workspaceId,
    issuer: ownIssuer(caller),
    audience: ownAudience(caller) ?? 'workspace',
    authority: { ...authorityOf(caller), policySurface: 'api' },
    lineage: NO_LINEAGE,
  }
}

/** The item, if the caller may see it. An operator's look at someone's private item is audited. */
async function openItem(db: Sql, caller: Caller, id: string): Promise<ItemRow> {
  const item = await findItem(db, visibleTo(caller, 'workItem'), id)
  if (!item) throw notFound('work item', id)
  const { workspaceId, audience } = item
  const actor = caller.principal
  if (isReadingOthersPrivateData(caller, audience))
    await insertAuditUnlessRecent(db, {
      workspaceId,
      actor,
      what: 'work.opened',
      target: item.id,
      detail: { audience },
    })
  return item
}

function editingHandler<Input>(
  edit: Edit<Input>,
): (caller: Caller, input: Input & { id: string }) => Api<WorkItem> {
  return Effect.fnUntraced(function* (caller, input) {
    const { config } = yield* ActiveConfig
    return yield* transaction(async (tx) => {
      const item = await openItem(tx.db, caller, input.id)
      await editItem(tx, config, actorOfCaller(caller, item.workspaceId), item.id, edit, input)
      return readItem(tx.db, item, caller)
    })
  })
}

export const boardHandlers: Handlers<Extract<OperationName, `${'work' | 'tasks' | 'signals'}.${string}`>> = {
  'work.create': Effect.fnUntraced(function* (
    caller,
    { workspace: workspaceId = caller.workspace, ...plan },
  ) {
    const { config } = yield* ActiveConfig
    return yield* transaction(async (tx) => {
      const { itemId: id, duplicate } = await createItem(
        tx,
        config,
        actorOfCaller(caller, workspaceId, plan.shared),
        plan,
      )
      return { ...(await readItem(tx.db, await openItem(tx.db, caller, id), caller)), duplicate }
    })
  }),
  'work.list': (caller, { workspace, ...filter }) =>
    query((db) => listItems(db, visibleTo(caller, 'workItem', workspace), filter).then(mapList(toSummary))),
  'work.get': Effect.fnUntraced(function* (caller, { id }) {
    const item = yield* query((db) => openItem(db, caller, id))
    return yield* readAtOneMoment((db) => readItem(db, item, caller))
  }),
  'work.history': (caller, { id, ...paging }) =>
    query(async (db) => mapList(toChange)(await listChanges(db, await openItem(db, caller, id), paging))),
  'work.update': editingHandler(reviseItem),
  'work.move': editingHandler(moveItem),
  'work.close': editingHandler(closeItem),
  'work.decide': editingHandler(recordDecision),
  'work.attach': editingHandler(attachArtifact),
  'work.pin': editingHandler(pinValue),
  'tasks.add': editingHandler(addTasks),
  'tasks.update': editingHandler(reviseTask),

  'signals.create': Effect.fnUntraced(function* (caller, { id, ...signal }) {
    const row = yield* openConversation(caller, id)
    if (row.surface === 'child')
      return yield* refuse('conflict', 'A child has only its one turn. Set the signal on its parent.')
    const by = { maker: makerOf(actorOfCaller(caller, row.workspaceId)), route: { surface: 'api' } }
    return toSignal(yield* transaction((tx) => setSignal(tx, row, by, signal)))
  }),
  'signals.list': (caller, { id, ...paging }) =>
    readInConversation(caller, id, (db, row) => listSignals(db, row, paging).then(mapList(toSignal))),
  'signals.cancel': Effect.fnUntraced(function* (caller, { id, signalId }) {
    const row = yield* openConversation(caller, id)
    return toSignal(yield* query((db) => cancelSignal(db, row, signalId, caller.principal)))
  }),
}
