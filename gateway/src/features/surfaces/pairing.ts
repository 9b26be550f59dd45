/** Pairing lets a stranger in. Their DM reaches no agent: they get a code, which an operator can confirm. */
import { randomInt } from 'node:crypto'
import type { Pairing, SurfaceMessage } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import {
  decidePairing,
  insertAudit,
  listPairings,
  lockPairing,
  type PairingRow,
  requestPairing,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, workspaceOf } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import { query, type Transaction, transaction } from '../../core/database/store.ts'
import { queueDelivery } from '../outbox/queueing.ts'
import type { OpenedSurface } from './opened.ts'

/** Leaves out characters that are easily confused, such as 0 and O. */
const ALPHABET = 'ABCDEFGHJKMNPQRSTVWXYZ23456789'
const MAX_PENDING_PAIRINGS = 100
const HOUR_MS = 3_600_000

const fourCharacters = (): string =>
  Array.from({ length: 4 }, () => ALPHABET[randomInt(ALPHABET.length)]).join('')

function queuePairingNotice(
  tx: Transaction,
  { workspaceId, surface, address, id }: PairingRow,
  occasion: string,
  text: string,
): Promise<void> {
  return queueDelivery(tx, {
    workspaceId,
    surface,
    address,
    key: `pairing ${id} ${occasion}`,
    kind: 'notice',
    text,
  })
}

/** Sends the stranger their code: at most once an hour, and not at all for a day after an operator refused them. */
export async function askToPair(
  tx: Transaction,
  { ref, settings }: OpenedSurface,
  { sender, channel: address }: SurfaceMessage,
  name: string | undefined,
): Promise<void> {
  if (!settings.allow.pairing) return
  const request = {
    ...ref,
    subject: sender.id,
    name: name ?? null,
    address,
    code: `${fourCharacters()}-${fourCharacters()}`,
  }
  const pairing = await requestPairing(tx.db, request, MAX_PENDING_PAIRINGS)
  if (pairing?.status !== 'pending') return
  const { code, createdAt } = pairing
  const text = `You have no access yet, so your message was not read. Give an operator the code \`${code}\`. They can let you in from the console’s inbox, or with \`turnkeep pairings confirm ${code}\`.`
  await queuePairingNotice(
    tx,
    pairing,
    String(Math.trunc((Date.now() - createdAt.getTime()) / HOUR_MS)),
    text,
  )
}

function toPairing({ workspaceId, subject, address: _, createdAt, expiresAt, ...row }: PairingRow): Pairing {
  return {
    ...row,
    workspace: workspaceId,
    user: subject,
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt.toISOString(),
  }
}

/** Accepts a code as a person may type it: in lower case, or without its hyphen. */
function normaliseCode(given: string): string {
  const characters = given.replace(/[\s-]/g, '').toUpperCase()
  return characters.length === 8 ? `${characters.slice(0, 4)}-${characters.slice(4)}` : given
}

function decide(caller: Caller, id: string, status: 'confirmed' | 'refused'): Api<Pairing> {
  return transaction(async (tx) => {
    const found = await lockPairing(tx.db, workspaceOf(caller), normaliseCode(id))
    if (!found)
      throw refuse(
        'not_found',
        'No pairing has this id or code. A code lasts a day; another DM gets a new one.',
      )
    if (found.status === status) return toPairing(found)
    const { workspaceId, surface, subject: user } = found
    const actor = caller.principal
    const pairing = await decidePairing(tx.db, found, status, actor)
    await insertAudit(tx.db, {
      workspaceId,
      actor,
      what: `pairing.${status}`,
      target: found.id,
      detail: { surface, user },
    })
    if (status === 'confirmed')
      await queuePairingNotice(tx, pairing, status, 'An operator has let you in. Send your message again.')
    return toPairing(pairing)
  })
}

export const pairingHandlers: Handlers<'pairings.list' | 'pairings.confirm' | 'pairings.refuse'> = {
  'pairings.list': (caller, input) =>
    query((db) => listPairings(db, workspaceOf(caller, input.workspace), input)).pipe(
      Effect.map(mapList(toPairing)),
    ),
  'pairings.confirm': (caller, { id }) => decide(caller, id, 'confirmed'),
  'pairings.refuse': (caller, { id }) => decide(caller, id, 'refused'),
}
