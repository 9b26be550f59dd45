import { privateMark } from '@turnkeep/contracts'
import { findArtifact, findResultOfArtifact } from '@turnkeep/db'
import { resultLimit, SEARCH_TOOLS, textOfBody, truncate } from '@turnkeep/runtime'
import { z } from 'zod'
import { defineGatewayTool, type GatewayTool, hasSummary } from '../../core/actions/gateway-tool.ts'
import { artifactsOf } from '../../core/transcript/artifacts.ts'
import { excerptWithout, readQuotable, recordQuotes } from '../../core/transcript/copies.ts'
import { addMark } from '../../core/transcript/marks.ts'

/**
 * The share of the limit on tool results that a page may fill. The rest is room for the closing note, and for
 * redaction, which can lengthen a text. A page over the limit would itself be cut and stored as an artifact.
 */
const PAGE_SHARE_OF_LIMIT = 0.8

export const artifactRead: GatewayTool = defineGatewayTool({
  name: 'artifact_read',
  description:
    'Read a page of a text artifact of this conversation: an attachment, or a result that was too large.',
  input: z.object({
    id: z.string().describe('The artifact’s id.'),
    offset: z.int().min(0).optional().describe('The character to start from.'),
  }),
  effect: 'read',
  implied: true,
  resultClass: 'quotedTranscript',
  // A summary may name an artifact whose event is no longer in the history.
  isOffered: (offer) => hasSummary(offer) || offer.history.some((event) => artifactsOf(event).length > 0),
  async run({ id, offset = 0 }, { conversation, turn, agent }) {
    const { db, row } = conversation
    const artifact = await findArtifact(db, { workspaceId: row.workspaceId }, id)
    if (artifact?.conversationId !== row.id)
      return { isError: true, text: 'This conversation has no such artifact.' }
    // It may be from before `/new`, which cleared the conversation's mark.
    await addMark(conversation, artifact.mark ?? privateMark('attachment'))
    const fullText = textOfBody(artifact.data, artifact.mediaType)
    if (fullText === undefined)
      return { isError: true, text: `This artifact is ${artifact.mediaType}, not text.` }
    const source = artifact.origin === 'result' ? await findResultOfArtifact(db, row, id) : undefined
    // 0.1.0 kept the rest of a long `knowledge_search`, whose passages may be outdated or not for this agent.
    if (source && SEARCH_TOOLS.has(source.tool))
      return { isError: true, text: `This artifact holds old results of ${source.tool}. Search again.` }
    const page = truncate(fullText.slice(offset), Math.floor(resultLimit(agent) * PAGE_SHARE_OF_LIMIT))
    const end = offset + page.length
    const note =
      end < fullText.length
        ? `Read on from offset ${end} of ${fullText.length}.`
        : `The end, at ${fullText.length}.`
    if (!source) return { text: `${page}\n\n[${note}]` }
    const reader = { name: row.agent, collections: agent.knowledge }
    const { findWithheld, readable } = await readQuotable(db, row, reader, source.seq)
    const shown = excerptWithout(fullText, [offset, end], findWithheld)
    recordQuotes(conversation, turn.id, shown, readable)
    return { text: `${shown}\n\n[${note}]` }
  },
})
