import { isAmong, type MemoryAudience, MemoryText, type ToolResult } from '@turnkeep/contracts'
import { findMemory } from '@turnkeep/db'
import { resultLimit } from '@turnkeep/runtime'
import { z } from 'zod'
import { memoriesVisibleIn, scopeOf, WHOLE_WORKSPACE } from '../../access/scope.ts'
import { defineGatewayTool, type GatewayTool, type GatewayToolCall } from '../../core/actions/gateway-tool.ts'
import { addMark, markOf } from '../../core/transcript/marks.ts'
import { embedQuery } from '../search/embeddings.ts'
import { linesThatFit } from '../search/result-lines.ts'
import { searchInTransaction } from '../search/search.ts'
import { markOfMemories } from './recall.ts'
import { forgetMemory, type Owner, writeMemory } from './writing.ts'

const MAX_RESULTS = 10

const errorResult = (text: string): ToolResult => ({ isError: true, text })
const NO_SUCH_MEMORY = errorResult('There is no such memory here. Find its id with memory_search.')
const NOT_GRANTED = errorResult('Only an operator can write or change a memory that is shared with everyone.')

const MemoryId = z.string().describe('The memory’s id.')
const Fact = MemoryText.describe('One fact that makes sense alone, with names in place of pronouns.')

/** The owner of this audience's memories, or undefined if this turn may not change them. */
function ownerFor(
  audience: MemoryAudience,
  { conversation: { row }, turn, agent }: GatewayToolCall,
): Owner | undefined {
  if (audience === WHOLE_WORKSPACE && !isAmong(turn.authority.principal, agent.memory.share)) return undefined
  return { workspaceId: row.workspaceId, agent: row.agent, audience }
}

async function writeFromTool(
  call: GatewayToolCall,
  owner: Owner,
  text: string,
  replaces?: string,
): Promise<ToolResult> {
  const { conversation, turn, agent } = call
  const {
    authority: { principal },
    conversationId,
    id: turnId,
  } = turn
  const source = { kind: 'tool', principal, conversationId, turnId } as const
  const { maxItems } = agent.memory
  const memory = await writeMemory(conversation.db, owner, {
    text,
    source,
    mark: markOf(conversation.row),
    replaces,
    maxItems,
  })
  if (memory === 'gone') return NO_SUCH_MEMORY
  if (memory === 'full') return errorResult(`Memory is full, at ${maxItems} items. Forget or supersede one.`)
  return { text: `${memory.duplicate ? 'Already remembered' : 'Remembered'} as ${memory.id}.` }
}

/** Runs `work` on a memory that this conversation recalls and this turn may change. */
async function changeMemory(
  call: GatewayToolCall,
  id: string,
  work: (owner: Owner) => Promise<ToolResult>,
): Promise<ToolResult> {
  const memory = await findMemory(call.conversation.db, memoriesVisibleIn(call.conversation.row), id)
  if (!memory) return NO_SUCH_MEMORY
  const owner = ownerFor(memory.audience, call)
  return owner ? work(owner) : NOT_GRANTED
}

const memoryWrite = defineGatewayTool({
  name: 'memory_write',
  description: 'Remember a fact for later conversations with this same person or channel.',
  input: z.object({
    text: Fact,
    supersedes: MemoryId.optional().describe('The id of a memory that this fact makes outdated.'),
    shared: z.boolean().optional().describe('Share it with everyone whom you talk to. This needs a grant.'),
  }),
  effect: 'idempotent',
  async run({ text, supersedes, shared }, call) {
    const owner = ownerFor(shared ? WHOLE_WORKSPACE : scopeOf(call.conversation.row), call)
    if (!owner) return NOT_GRANTED
    if (!supersedes) return writeFromTool(call, owner, text)
    return changeMemory(call, supersedes, async ({ audience }) =>
      audience === owner.audience
        ? writeFromTool(call, owner, text, supersedes)
        : errorResult('A fact supersedes only one with the same audience. Leave "supersedes" out.'),
    )
  },
})

const memorySearch = defineGatewayTool({
  name: 'memory_search',
  description: 'Search what you remember from other conversations. The best match comes first.',
  input: z.object({ query: z.string().describe('A question, or some words.') }),
  effect: 'read',
  resultClass: 'memory',
  prepare: ({ query }) => embedQuery(query),
  async run({ query }, { conversation, agent }, embedding) {
    const { db, row } = conversation
    const request = { selection: memoriesVisibleIn(row), text: query, limits: { memory: MAX_RESULTS } }
    const { memory } = await searchInTransaction(db, request, embedding)
    await addMark(conversation, markOfMemories(memory))
    const lines = memory.map(({ id, text, createdAt }) =>
      JSON.stringify({ id, text, saved: createdAt.toISOString().slice(0, 10) }),
    )
    return { text: linesThatFit(lines, resultLimit(agent)).join('\n') || 'No memory matches.' }
  },
})

const memoryCorrect = defineGatewayTool({
  name: 'memory_correct',
  description: 'Replace a memory that is wrong. The new one has a new id.',
  input: z.object({ id: MemoryId, text: Fact }),
  effect: 'idempotent',
  run: ({ id, text }, call) => changeMemory(call, id, (owner) => writeFromTool(call, owner, text, id)),
})

const memoryForget = defineGatewayTool({
  name: 'memory_forget',
  description: 'Erase a memory for good.',
  input: z.object({ id: MemoryId }),
  effect: 'idempotent',
  run: ({ id }, call) =>
    changeMemory(call, id, async (owner) =>
      (await forgetMemory(call.conversation.db, owner, id, call.turn.authority.principal))
        ? { text: 'Forgotten.' }
        : NO_SUCH_MEMORY,
    ),
})

export const memoryTools: readonly GatewayTool[] = [memoryWrite, memorySearch, memoryCorrect, memoryForget]
