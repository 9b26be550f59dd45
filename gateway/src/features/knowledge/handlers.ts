import { type Config, type KnowledgeDocument, mapList, quote } from '@turnkeep/contracts'
import { type DocumentView, findDocument, listDocuments } from '@turnkeep/db'
import { Effect } from 'effect'
import { workspaceOf } from '../../access/caller.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { collectionsVisibleTo, documentsIn } from '../../access/visibility.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { embeddingModelOf } from '../search/embeddings.ts'
import { search } from '../search/search.ts'
import { addDocument, prepareDocument, removeDocument } from './documents.ts'
import { toEvidence } from './evidence.ts'

function toDocument(config: Config, view: DocumentView): KnowledgeDocument {
  const { id, workspaceId: workspace, collection, name, characters, progress } = view
  const agents = Object.entries(config.agents)
    .filter(([, agent]) => agent.workspace === workspace && agent.knowledge.includes(collection))
    .map(([agent]) => agent)
  const stateWithoutError = config.embeddings && progress.embedded < progress.passages ? 'embedding' : 'ready'
  const state = progress.error === null ? stateWithoutError : 'failed'
  const updatedAt = view.updatedAt.toISOString()
  return { id, workspace, collection, name, agents, state, characters, ...progress, updatedAt }
}

export const knowledgeHandlers: Handlers<
  'knowledge.add' | 'knowledge.list' | 'knowledge.remove' | 'knowledge.search'
> = {
  'knowledge.add': Effect.fnUntraced(function* (caller, { collection, name, text, workspace }) {
    const { config } = yield* ActiveConfig
    const selection = {
      workspaceId: workspace ?? caller.workspace,
      collections: collectionsVisibleTo(caller, config, collection),
    }
    if (selection.collections.length === 0) {
      return yield* refuse(
        'forbidden',
        `None of this token's agents is bound to ${quote(collection)}. Use another token.`,
      )
    }
    const prepared = yield* prepareDocument(text, caller)
    return yield* transaction(async ({ db }) => {
      const id = await addDocument(
        db,
        { workspaceId: selection.workspaceId, collection, name },
        prepared,
        caller.principal,
      )
      const document = await findDocument(
        db,
        documentsIn(selection.workspaceId, selection.collections),
        embeddingModelOf(config),
        id,
      )
      if (!document) throw new Error(`The document ${id} is missing in the transaction that added it`)
      return toDocument(config, document)
    })
  }),

  'knowledge.list': Effect.fnUntraced(function* (caller, { collection, workspace, ...paging }) {
    const { config } = yield* ActiveConfig
    const selection = {
      workspaceId: workspaceOf(caller, workspace),
      collections: collectionsVisibleTo(caller, config, collection),
    }
    const list = yield* query((db) =>
      listDocuments(
        db,
        documentsIn(selection.workspaceId, selection.collections),
        embeddingModelOf(config),
        paging,
      ),
    )
    return mapList((view: DocumentView) => toDocument(config, view))(list)
  }),

  'knowledge.remove': Effect.fnUntraced(function* (caller, { id }) {
    const selection = {
      workspaceId: workspaceOf(caller),
      collections: collectionsVisibleTo(caller, (yield* ActiveConfig).config),
    }
    return yield* transaction(async ({ db }) => {
      const document = await findDocument(
        db,
        documentsIn(selection.workspaceId, selection.collections),
        null,
        id,
      )
      if (!document || !(await removeDocument(db, document, caller.principal))) throw notFound('document', id)
      return { id }
    })
  }),

  'knowledge.search': Effect.fnUntraced(function* (caller, { q, collection, limit, workspace }) {
    const collections = collectionsVisibleTo(caller, (yield* ActiveConfig).config, collection)
    const selection = { workspaceId: workspace ?? caller.workspace, collections }
    const { knowledge } = yield* search({ selection, text: q, limits: { knowledge: limit } })
    return { items: knowledge.map(toEvidence), next: null }
  }),
}
