import { z } from 'zod'
import { Name } from '../config/values.ts'
import { Evidence } from '../memory.ts'
import { Id, Identifier, inWorkspace, listOf, type Operation, operators, paging, staff } from './operation.ts'

export const MAX_DOCUMENT_CHARS = 2_000_000

export const KnowledgeDocument = z.object({
  id: z.uuid(),
  workspace: z.string(),
  collection: z.string(),
  name: z.string(),
  agents: z.array(z.string()).describe('Those that are bound to its collection.'),
  state: z
    .enum(['ready', 'embedding', 'failed'])
    .describe('Of its embeddings. In every state it is found by its words.'),
  error: z.string().nullable(),
  characters: z.int(),
  passages: z.int(),
  embedded: z.int().describe('Passages that the configured model has embedded.'),
  updatedAt: z.iso.datetime(),
})
export type KnowledgeDocument = z.infer<typeof KnowledgeDocument>

export const knowledgeOperations = {
  'knowledge.add': {
    summary: 'Index a document, in place of any of that name',
    method: 'POST',
    path: '/knowledge/documents',
    status: 201,
    repeatable: true,
    roles: operators,
    input: z.strictObject({
      collection: Name,
      name: Identifier,
      text: z
        .string()
        .max(MAX_DOCUMENT_CHARS)
        .regex(/\S/, 'This holds no text')
        .describe('Markdown or plain.'),
      ...inWorkspace,
    }),
    output: KnowledgeDocument,
  },
  'knowledge.list': {
    summary: 'List documents with their states, newest first',
    method: 'GET',
    path: '/knowledge/documents',
    roles: staff,
    input: z.strictObject({ collection: Name.optional(), ...inWorkspace, ...paging }),
    output: listOf(KnowledgeDocument),
  },
  'knowledge.remove': {
    summary: 'Remove a document',
    method: 'DELETE',
    path: '/knowledge/documents/{id}',
    roles: operators,
    input: z.strictObject({ id: Id }),
    output: z.object({ id: z.uuid() }),
  },
  'knowledge.search': {
    summary: 'Search passages, best first',
    method: 'GET',
    path: '/knowledge/passages',
    roles: staff,
    input: z.strictObject({
      q: z.string(),
      collection: Name.optional(),
      limit: z.int().min(1).max(100).default(10),
      ...inWorkspace,
    }),
    output: listOf(Evidence),
  },
} as const satisfies Record<string, Operation>
