import { z } from 'zod'
import { Memory, MemoryAudience, MemoryText } from '../memory.ts'
import { Id, Identifier, listOf, type Operation, operators, paging } from './operation.ts'

const agent = z.string()
const audience = Identifier.pipe(MemoryAudience)

const Written = Memory.extend({
  duplicate: z.boolean().describe('Its audience already held this text, and this is that memory.'),
})

export const memoryOperations = {
  'memories.create': {
    summary: 'Give an agent a memory',
    method: 'POST',
    path: '/agents/{agent}/memories',
    status: 201,
    roles: operators,
    input: z.strictObject({
      agent,
      text: MemoryText,
      audience: audience.optional().describe('The whole agent when left out.'),
      supersedes: Id.optional().describe('A memory of the same audience that this one replaces.'),
    }),
    output: Written,
  },
  'memories.list': {
    summary: 'List memories, newest first, or search them',
    method: 'GET',
    path: '/agents/{agent}/memories',
    roles: operators,
    input: z.strictObject({
      agent,
      q: z.string().optional().describe('Gives one page, best first, ranked as a turn’s recall is.'),
      audience: audience.optional().describe('Only what is recalled there: its own and the agent-wide.'),
      ...paging,
    }),
    output: listOf(Memory),
  },
  'memories.correct': {
    summary: 'Replace a memory with one that has a new id',
    method: 'PATCH',
    path: '/agents/{agent}/memories/{id}',
    roles: operators,
    input: z.strictObject({ agent, id: Id, text: MemoryText }),
    output: Written,
  },
  'memories.forget': {
    summary: 'Erase a memory',
    method: 'DELETE',
    path: '/agents/{agent}/memories/{id}',
    roles: operators,
    input: z.strictObject({ agent, id: Id }),
    output: z.object({ id: z.uuid() }),
  },
} as const satisfies Record<string, Operation>
