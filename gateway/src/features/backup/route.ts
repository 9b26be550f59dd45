import { pipeline } from 'node:stream/promises'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import { API_PREFIX, admins, BACKUP_PATH, workspacesOf } from '@turnkeep/contracts'
import { insertAudit } from '@turnkeep/db'
import { Effect, Semaphore } from 'effect'
import { refuse } from '../../access/refusal.ts'
import type { App, AuthenticatedRoute, Exchange, Serve } from '../../core/api/route.ts'
import { Store, transaction } from '../../core/database/store.ts'
import { Self } from '../../core/node/node.ts'
import { permitRequest } from '../../server/operations/perform.ts'

/** Each holds a snapshot. More wait their turn. */
const AT_ONCE = 2
/** A reader that takes nothing for this long is cut off. */
const STALL_MS = 100_000

/** A failure breaks the answer off, which leaves the file without its checksum. */
const send = Effect.fnUntraced(
  function* ({ env: { outgoing } }: Exchange) {
    const store = yield* Store
    outgoing.writeHead(200, { 'content-type': 'application/gzip', 'x-accel-buffering': 'no' })
    outgoing.setTimeout(STALL_MS, () => outgoing.destroy())
    yield* Effect.tryPromise({ try: () => pipeline(store.backup(), outgoing), catch: String })
    yield* Effect.logInfo('A backup was taken')
  },
  Effect.catch((reason) => Effect.logWarning('A backup broke off', { reason })),
  Effect.uninterruptible,
)

export function addBackup(app: App, serve: Serve): void {
  const room = Semaphore.makeUnsafe(AT_ONCE)
  const backup: AuthenticatedRoute = Effect.fnUntraced(function* (exchange, caller) {
    yield* permitRequest(caller, admins)
    if (caller.tokenId !== null)
      return yield* refuse('forbidden', 'A backup holds every workspace, so it needs the server’s own token.')
    const { config } = yield* Self
    const entry = { actor: caller.principal, what: 'backup.requested', target: 'database', detail: {} }
    yield* transaction(async ({ later }) => {
      for (const workspaceId of workspacesOf(config)) await insertAudit(later, { ...entry, workspaceId })
    })
    yield* room.withPermit(send(exchange))
    return RESPONSE_ALREADY_SENT
  })
  app.get(API_PREFIX + BACKUP_PATH, serve(backup))
}
