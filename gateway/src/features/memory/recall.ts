/**
 * Where memory joins a turn: it recalls memories and passages for the turn's input, and saves facts at a compaction.
 */
import {
  type AgentConfig,
  type Copy,
  findAgent,
  type Mark,
  MemoryText,
  mergeMarks,
  NO_MARK,
  privateMark,
} from '@turnkeep/contracts'
import type { FoundItem, TurnRow } from '@turnkeep/db'
import { decide, isListed } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { memoriesVisibleIn, type Place, scopeOf } from '../../access/scope.ts'
import type { MarkedRecall } from '../../core/attempts/host.ts'
import type { Store, StoreError } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { recordCopies } from '../../core/transcript/copies.ts'
import { markOf } from '../../core/transcript/marks.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { toEvidence } from '../knowledge/evidence.ts'
import { searchForRecall } from '../search/search.ts'
import { writeMemory } from './writing.ts'

/** What a conversation takes in by reading these memories. */
export function markOfMemories(memories: readonly FoundItem[]): Mark {
  return mergeMarks(...memories.flatMap(({ mark }) => [privateMark('memory'), mark]))
}

/** The memories and passages that match `text`, best match first. */
export const recall = Effect.fnUntraced(function* (
  where: Place,
  text: string,
): Effect.fn.Return<MarkedRecall, StoreError, Store | ActiveConfig> {
  const agent = findAgent((yield* ActiveConfig).config, where.agent)
  if (!agent) return { mark: NO_MARK }
  const found = yield* searchForRecall({
    selection: { ...memoriesVisibleIn(where), collections: agent.knowledge },
    text,
    limits: { memory: agent.memory.recall, knowledge: agent.memory.passages },
  })
  return {
    memories: found.memory.map(({ id, text }) => ({ id, text })),
    passages: found.knowledge.map(toEvidence),
    mark: mergeMarks(
      markOfMemories(found.memory),
      found.knowledge.length > 0 ? privateMark('knowledge') : NO_MARK,
    ),
  }
})

/**
 * Saves the facts that a compaction extracted. A fact is saved only if `memory_write` would accept it, and the turn
 * could make that call without an approval. The summary contains the facts either way, so the saved ones are
 * recorded as copies. Safe to repeat.
 */
export async function remember(
  conversation: LockedConversation,
  turn: TurnRow,
  texts: string[],
  agent: AgentConfig,
): Promise<void> {
  const { db, row } = conversation
  const saved: Copy[] = []
  const {
    authority: { principal, toolLists },
    route,
  } = turn
  if (!isListed(toolLists, { name: 'memory_write' })) return
  const owner = { workspaceId: row.workspaceId, agent: row.agent, audience: scopeOf(row) }
  const source = { kind: 'compaction', principal, conversationId: row.id, turnId: turn.id } as const
  const mark = markOf(row)
  for (const text of texts.flatMap((given) => MemoryText.safeParse(given).data ?? [])) {
    const call = { tool: 'memory_write', input: { text }, sender: principal, surface: route.surface, mark }
    if (decide(agent.tools, call).verdict !== 'allow') continue
    const memory = await writeMemory(db, owner, { text, source, mark, maxItems: agent.memory.maxItems })
    if (typeof memory !== 'string') saved.push({ id: memory.id, kind: 'memory', text })
  }
  recordCopies(conversation, turn.id, saved)
}
