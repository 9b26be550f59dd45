/** Brings every stored secret under the current key. That is all that rotating a key, or adding the first one, takes. */
import {
  connectionsUnderOtherKeys,
  raiseAlert,
  resealConnection,
  resealWebhook,
  type Sql,
  webhooksUnderOtherKeys,
} from '@turnkeep/db'
import type { Sealer } from '../../access/sealing.ts'
import { placeOf } from '../connections/credentials.ts'
import { readSecret, storeSecret } from '../webhooks/stored-secret.ts'

/**
 * Gives how many values none of the keys opens. If there are any, it changes nothing, unless it may drop them: a
 * connection then lapses, and a webhook refuses all requests until it gets a new secret. Safe to repeat.
 */
export async function resealAll(
  db: Sql,
  sealer: Sealer | undefined,
  { mayDrop }: { mayDrop: boolean },
): Promise<number> {
  const keyId = sealer?.keyIds[0]
  const [connectionRows, webhookRows] = await Promise.all([
    connectionsUnderOtherKeys(db, keyId),
    webhooksUnderOtherKeys(db, keyId),
  ])
  const connections = connectionRows.map((row) => ({
    row,
    text: sealer?.open(row.sealed ?? '', placeOf(row)),
  }))
  const webhooks = webhookRows.map((row) => ({ row, text: readSecret(sealer, row) }))
  const unreadable = [...connections, ...webhooks].filter(({ text }) => text === undefined).length
  if (unreadable > 0 && !mayDrop) return unreadable

  for (const { row, text } of connections)
    await resealConnection(db, row, sealer && text !== undefined ? sealer.seal(text, placeOf(row)) : null)
  for (const { row, text } of webhooks) {
    if (text === undefined) {
      const detail = `The secret of the webhook ${row.name} was lost with its key, so it refuses every request. Rotate it.`
      await raiseAlert(db, {
        workspaceId: row.workspaceId,
        kind: 'config',
        target: `webhook ${row.name}`,
        detail,
      })
      await resealWebhook(db, row, { secret: row.secret, sealedSecret: null })
    } else if (sealer) await resealWebhook(db, row, storeSecret(sealer, row, row.settings.verify, text))
  }
  return unreadable
}
