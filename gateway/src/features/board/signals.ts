/**
 * A signal gives a conversation another turn at a time, or when a work item changes. It fires at most once, because it
 * stops being `pending` in the transaction that enqueues its message.
 */

import { randomUUID } from 'node:crypto'
import {
  type Mark,
  mayControl,
  type NewSignal,
  NO_MARK,
  type Principal,
  quote,
  type Route,
} from '@turnkeep/contracts'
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
import { continuationOf, continueLater } from '../../core/intake/continuation.ts'
import { delayOf } from '../../core/jobs/delay.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { isClosed } from './locked-item.ts'
import { withMark } from './marks.ts'

const MAX_PENDING_SIGNALS = 20

type Recipient = Pick<SignalRow, 'workspaceId' | 'conversationId' | 'route' | 'maker'>

/** Enqueues a message that starts a continuation in the conversation, with the authority of `maker`. */
export function wakeConversation(
  tx: Transaction,
  { maker, ...destination }: Recipient,
  source: { name: string; id: string },
  text: string,
): Promise<void> {
  return continueLater.send(
    tx,
    destination.workspaceId,
    encodeEnvelope(continuationOf({ ...destination, ...maker }, source, text)),
  )
}

/** Returns undefined if the signal is no longer pending. `mark` is that of any stored text in `cause`. */
export async function fireSignal(
  tx: Transaction,
  ref: Ref,
  cause: string,
  mark: Mark = NO_MARK,
): Promise<SignalRow | undefined> {
  const signal = await endSignal(tx.db, ref, 'fired')
  if (signal)
    await wakeConversation(
      tx,
      { ...signal, maker: withMark(signal.maker, mark) },
      { name: 'signal', id: signal.id },
      `[A signal has fired: ${cause}. Its note:]\n${signal.note}`,
    )
  return signal
}

export const fireSignalOnTime: Job<string> = defineJob('signal', z.uuid(), (tx, workspaceId, id) =>
  fireSignal(tx, { id, workspaceId }, 'its time has come'),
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
  const delay = when === undefined ? undefined : delayOf(when, by.maker.lineage.timezone)
  // The lock keeps the item from changing between reading it and storing the signal.
  await lockBoard(tx.buffered, workspaceId)
  const item = itemId === undefined ? undefined : await findItem(tx.db, workVisibleIn(conversation), itemId)
  if (itemId !== undefined && !item)
    throw refuse('not_found', `This conversation sees no work item with the id ${quote(itemId)}.`)
  if ((await pendingSignals(tx.db, { workspaceId, conversationId })).length >= MAX_PENDING_SIGNALS)
    throw refuse(
      'conflict',
      `A conversation may have ${MAX_PENDING_SIGNALS} pending signals. Cancel one first.`,
    )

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
    return (
      (await fireSignal(tx, signal, `the status of the work item ${item.id} is ${item.status}`)) ?? signal
    )
  if (delay !== undefined) await fireSignalOnTime.send(tx, workspaceId, signal.id, delay)
  return signal
}

/** A signal that has already fired is returned unchanged. */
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
