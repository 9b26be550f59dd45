/** A signal leaves `pending` once, in the transaction that sends its message on its way. */

import { randomUUID } from 'node:crypto'
import { mayControl, type NewSignal, type Principal, quote, type Route } from '@turnkeep/contracts'
import {
  type ConversationRow,
  encodeEnvelope,
  endSignal,
  findItem,
  findSignal,
  insertSignal,
  lockBoard,
  type Maker,
  pendingSignals,
  type Ref,
  type SignalRow,
  type Sql,
} from '@turnkeep/db'
import { z } from 'zod'
import { notFound, refuse } from '../../access/refusal.ts'
import { workVisibleIn } from '../../access/visibility.ts'
import type { Transaction } from '../../core/database/store.ts'
import { continuationOf, intakeJob } from '../../core/intake/continuation.ts'
import { delayOf } from '../../core/jobs/delay.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { isClosed } from './locked.ts'

const MAX_PENDING = 20

type Sleeper = Pick<SignalRow, 'workspaceId' | 'conversationId' | 'route' | 'maker'>

/** Gives a conversation a later turn, with the rights of whoever asked for it. */
export function sendBoardMessage(
  tx: Transaction,
  { maker, ...place }: Sleeper,
  source: { name: string; id: string },
  text: string,
): Promise<void> {
  return intakeJob.send(
    tx,
    place.workspaceId,
    encodeEnvelope(continuationOf({ ...place, ...maker }, source, text)),
  )
}

export async function fire(tx: Transaction, ref: Ref, cause: string): Promise<SignalRow | undefined> {
  const signal = await endSignal(tx.db, ref, 'fired')
  if (signal)
    await sendBoardMessage(
      tx,
      signal,
      { name: 'signal', id: signal.id },
      `[A signal has fired: ${cause}. Its note:]\n${signal.note}`,
    )
  return signal
}

export const fireOnTime: Job<string> = defineJob('signal', z.uuid(), (tx, workspaceId, id) =>
  fire(tx, { id, workspaceId }, 'its time has come'),
)

export async function setSignal(
  tx: Transaction,
  conversation: ConversationRow,
  by: { maker: Maker; route: Route },
  { note, when, itemId, status }: NewSignal,
): Promise<SignalRow> {
  const { id: conversationId, workspaceId } = conversation
  if (itemId === undefined && (when === undefined || status !== undefined))
    throw refuse('invalid_request', 'Give "when", or an "itemId", which "status" needs too.')
  const delay = when === undefined ? undefined : delayOf(when)
  // So that no change falls between reading the item and storing the signal.
  await lockBoard(tx.buffered, workspaceId)
  const item = itemId === undefined ? undefined : await findItem(tx.db, workVisibleIn(conversation), itemId)
  if (itemId !== undefined && !item)
    throw refuse('not_found', `This conversation sees no work item with the id ${quote(itemId)}.`)
  if ((await pendingSignals(tx.db, { workspaceId, conversationId })).length >= MAX_PENDING)
    throw refuse('conflict', `A conversation may have ${MAX_PENDING} pending signals. Cancel one first.`)

  const at = delay === undefined ? null : new Date(Date.now() + delay)
  const signal = await insertSignal(tx.db, {
    id: randomUUID(),
    workspaceId,
    conversationId,
    ...by,
    note,
    at,
    itemId: item?.id ?? null,
    status: status ?? null,
  })
  if (item && (item.status === status || isClosed(item)))
    return (await fire(tx, signal, `the status of the work item ${item.id} is ${item.status}`)) ?? signal
  if (delay !== undefined) await fireOnTime.send(tx, workspaceId, signal.id, delay)
  return signal
}

/** One that has fired stays so. */
export async function cancelSignal(
  db: Sql,
  conversation: Ref,
  id: string,
  by: Principal,
): Promise<SignalRow> {
  const ref = { id, workspaceId: conversation.workspaceId }
  const signal = await findSignal(db, ref)
  if (signal?.conversationId !== conversation.id) throw notFound('signal', id)
  if (!mayControl(by, signal.maker.authority.principal))
    throw refuse('forbidden', 'Only whoever set this signal, or an operator, may cancel it.')
  return (await endSignal(db, ref, 'cancelled')) ?? (await findSignal(db, ref)) ?? signal
}
