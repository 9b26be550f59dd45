import type { Mark, MemoryAudience, MemorySource } from '@turnkeep/contracts'
import type { Generated } from 'kysely'

/** Terms, postings and embeddings are reached only by handwritten statements. */
export interface MemoryTables {
  /** The search indexes: one for each knowledge collection, and one for each agent's memories of one audience. */
  shelves: {
    id: Generated<number>
    workspaceId: string
    kind: 'memory' | 'knowledge'
    name: string
    audience: MemoryAudience
    items: Generated<number>
    length: Generated<number>
  }
  documents: {
    id: Generated<string>
    workspaceId: string
    shelfId: number
    name: string
    characters: number
    updatedAt: Generated<Date>
  }
  /** Memories, and passages of documents. `shelfId` is the item's search index, and `digest` its hash. */
  items: {
    id: Generated<string>
    workspaceId: string
    shelfId: number
    documentId: string | null
    source: MemorySource | null
    mark: Mark | null
    text: string
    digest: string
    embeddedBy: Generated<string>
    embedError: string | null
    createdAt: Generated<Date>
  }
}
