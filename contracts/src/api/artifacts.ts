import { z } from 'zod'
import { Artifact } from '../artifact.ts'
import { everyone, Id, listOf, type Operation, paging } from './operation.ts'

export const artifactOperations = {
  'artifacts.list': {
    summary: 'List a conversation’s artifacts, newest first',
    method: 'GET',
    path: '/conversations/{id}/artifacts',
    roles: everyone,
    input: z.strictObject({ id: Id, ...paging }),
    output: listOf(Artifact),
  },
  'artifacts.get': {
    summary: 'Read an artifact; add `/content` to the path to download its bytes',
    method: 'GET',
    path: '/artifacts/{id}',
    roles: everyone,
    input: z.strictObject({ id: Id }),
    output: Artifact.extend({ data: z.string().describe('Its bytes in base64.') }),
  },
} as const satisfies Record<string, Operation>
