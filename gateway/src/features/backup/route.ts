import { pipeline } from 'node:stream/promises'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import { API_PREFIX, admins, BACKUP_PATH, workspacesOf } from '@turnkeep/contracts'
import { insertAudit } from '@turnkeep/db'
import { Effect, Semaphore } from 'effect'
import { hasServerToken } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import { permitRequest } from '../../core/api/handler.ts'
import type { Exchange } from '../../core/api/respond.ts'
import type { AuthenticatedRoute, HttpRoute } from '../../core/api/route.ts'
import { authenticated } from '../../core/api/route.ts'
import { Store, transaction } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'

/** Each backup keeps a database snapshot open. Further requests wait. */
const MAX_CONCURRENT_BACKUPS = 2
/** A client that reads nothing for this long is disconnected. */
const MAX_STALL_MS = 100_000

/** A failure aborts the response. The file then lacks its final checksum, so it cannot pass for a complete backup. */
const streamBackup = Effect.fnUntraced(
  function* ({ env: { outgoing } }: Exchange) {
    const store = yield* Store
    outgoing.writeHead(200, { 'content-type': 'application/gzip', 'x-accel-buffering': 'no' })
    outgoing.setTimeout(MAX_STALL_MS, () => outgoing.destroy())
    yield* Effect.tryPromise({ try: () => pipeline(store.backup(), outgoing), catch: String })
    yield* Effect.logInfo('A backup was taken')
  },
  Effect.catch((reason) => Effect.logWarning('A backup broke off', { reason })),
  Effect.uninterruptible,
)

export function createBackupRoute(): HttpRoute {
  const backupSlots = Semaphore.makeUnsafe(MAX_CONCURRENT_BACKUPS)
  const backup: AuthenticatedRoute = Effect.fnUntraced(function* (exchange, caller) {
    yield* permitRequest(caller, admins)
    if (!hasServerToken(caller))
      return yield* refuse('forbidden', 'A backup holds every workspace, so it needs the server’s own token.')
    const { config } = yield* ActiveConfig
    const entry = { actor: caller.principal, what: 'backup.requested', target: 'database', detail: {} }
    yield* transaction(async ({ buffered }) => {
      for (const workspaceId of workspacesOf(config)) await insertAudit(buffered, { ...entry, workspaceId })
    })
    yield* backupSlots.withPermit(streamBackup(exchange))
    return RESPONSE_ALREADY_SENT
  })
  return { method: 'GET', path: API_PREFIX + BACKUP_PATH, handle: authenticated(backup) }
}
