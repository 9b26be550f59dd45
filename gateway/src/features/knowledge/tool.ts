import { privateMark } from '@turnkeep/contracts'
import { resultLimit } from '@turnkeep/runtime'
import { z } from 'zod'
import { defineGatewayTool, type GatewayTool } from '../../core/actions/gateway-tool.ts'
import { addMark } from '../../core/transcript/marks.ts'
import { embedQuery } from '../search/embeddings.ts'
import { linesThatFit } from '../search/result-lines.ts'
import { searchInTransaction } from '../search/search.ts'
import { addEvidence, toEvidence } from './evidence.ts'

const MAX_RESULTS = 6

export const knowledgeSearch: GatewayTool = defineGatewayTool({
  name: 'knowledge_search',
  description: 'Search the documents that you were given. The best passage comes first.',
  input: z.object({ query: z.string().describe('A question, or some words.') }),
  effect: 'read',
  givesLinks: true,
  prepare: ({ query }) => embedQuery(query),
  async run({ query }, { conversation, turn, agent }, embedding) {
    const { db, row } = conversation
    const selection = { workspaceId: row.workspaceId, collections: agent.knowledge }
    const { knowledge } = await searchInTransaction(
      db,
      { selection, text: query, limits: { knowledge: MAX_RESULTS } },
      embedding,
    )
    const passages = knowledge.map(toEvidence)
    if (passages.length > 0) await addMark(conversation, privateMark('knowledge'))
    const lines = linesThatFit(
      passages.map((passage) => JSON.stringify(passage)),
      resultLimit(agent),
    )
    await addEvidence(conversation, turn, passages.slice(0, lines.length))
    return { text: lines.join('\n') || 'No passage matches.' }
  },
})
