import { findArtifact } from '@turnkeep/db'
import { resultLimit, textOfBody, truncate } from '@turnkeep/runtime'
import { z } from 'zod'
import { defineGatewayTool, type GatewayTool, hasSummary } from '../../core/actions/gateway-tool.ts'
import { artifactsOf } from '../../core/transcript/artifacts.ts'

/** Left for the note, and for masks that are longer than what they hide, so that a page is never cut again. */
const PAGE_SHARE = 0.8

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
  async run({ id, offset = 0 }, { conversation: { db, row }, agent }) {
    const artifact = await findArtifact(db, { workspaceId: row.workspaceId }, id)
    if (artifact?.conversationId !== row.id)
      return { isError: true, text: 'This conversation has no such artifact.' }
    const whole = textOfBody(artifact.data, artifact.mediaType)
    if (whole === undefined)
      return { isError: true, text: `This artifact is ${artifact.mediaType}, not text.` }
    const page = truncate(whole.slice(offset), Math.floor(resultLimit(agent) * PAGE_SHARE))
    const end = offset + page.length
    const note =
      end < whole.length ? `Read on from offset ${end} of ${whole.length}.` : `The end, at ${whole.length}.`
    return { text: `${page}\n\n[${note}]` }
  },
})
