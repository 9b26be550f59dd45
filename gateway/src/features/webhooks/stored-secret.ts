/** How the secret of a webhook that was made through the API is stored: encrypted, if the node has a key. */
import type { WebhookSettings } from '@turnkeep/contracts'
import type { WebhookRow } from '@turnkeep/db'
import type { Sealer } from '../../access/sealing.ts'
import { newSecret } from '../../access/secrets.ts'
import { secretToStore } from './verify.ts'

type Named = Pick<WebhookRow, 'workspaceId' | 'name'>
export type StoredSecret = Pick<WebhookRow, 'secret' | 'sealedSecret'>

const placeOf = ({ workspaceId, name }: Named): string => JSON.stringify(['webhook', workspaceId, name])

export function storeSecret(
  sealer: Sealer | undefined,
  webhook: Named,
  scheme: WebhookSettings['verify'],
  secret: string,
): StoredSecret {
  if (!sealer || scheme === 'bearer') return { secret: secretToStore(scheme, secret), sealedSecret: null }
  return { secret: newSecret(), sealedSecret: sealer.seal(secret, placeOf(webhook)) }
}

/** Undefined if the node lacks the key. */
export function readSecret(sealer: Sealer | undefined, row: Named & StoredSecret): string | undefined {
  return row.sealedSecret === null ? row.secret : sealer?.open(row.sealedSecret, placeOf(row))
}
