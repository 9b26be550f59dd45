import type { Artifact } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import { type ArtifactRow, findArtifact, listArtifacts } from '@turnkeep/db'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { mayRead } from '../../access/data-classes.ts'
import { notFound } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { auditOpening } from '../../core/feed/audit.ts'
import { readInConversation } from '../../core/feed/conversations.ts'

function toArtifact({
  id,
  conversationId,
  origin,
  name,
  mediaType,
  bytes,
  createdAt,
}: Omit<ArtifactRow, 'data' | 'mark'>): Artifact {
  return { id, conversationId, origin, name, mediaType, bytes, createdAt: createdAt.toISOString() }
}

/** A tool's results are tool traffic, which a `user` token does not see. */
function visibleOrigins(caller: Caller): Artifact['origin'][] {
  return mayRead(caller, 'toolTraffic') ? ['attachment', 'result'] : ['attachment']
}

/** The artifact, if the caller may see it. An operator's look at a private conversation's artifact is audited. */
export const openArtifact: (caller: Caller, id: string) => Api<ArtifactRow> = Effect.fnUntraced(
  function* (caller, id) {
    const artifact = yield* query((db) => findArtifact(db, visibleTo(caller, 'conversation'), id))
    if (!artifact || !visibleOrigins(caller).includes(artifact.origin)) return yield* notFound('artifact', id)
    yield* auditOpening(caller, { ...artifact, id: artifact.conversationId })
    return artifact
  },
)

export const artifactHandlers: Handlers<'artifacts.list' | 'artifacts.get'> = {
  'artifacts.list': (caller, { id, ...paging }) =>
    readInConversation(caller, id, (db, conversation) =>
      listArtifacts(db, conversation, visibleOrigins(caller), paging).then(mapList(toArtifact)),
    ),

  'artifacts.get': (caller, { id }) =>
    Effect.map(openArtifact(caller, id), (row) => ({
      ...toArtifact(row),
      data: Buffer.from(row.data).toString('base64'),
    })),
}
