/** Handles a surface's slash commands and the buttons on approval cards. */

import type { SurfaceContext } from '@turnkeep/contracts'
import {
  addressOf,
  ENVELOPE_VERSION,
  type Press,
  principalId,
  quote,
  type SurfaceEvent,
} from '@turnkeep/contracts'
import { findTurn, lastConversationOf } from '@turnkeep/db'
import { Effect } from 'effect'
import { authorityWithoutToken } from '../../access/authority.ts'
import { approvalsVisibleOnSurface } from '../../access/visibility.ts'
import { query, type StoreError, transaction } from '../../core/database/store.ts'
import { intake } from '../../core/intake/intake.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { decideApproval } from '../approvals/deciding.ts'
import { findCommand } from '../commands/commands.ts'
import { answerWithLinks } from '../commands/connecting.ts'
import type { DeliveryError } from '../outbox/delivery-error.ts'
import type { OpenedSurface } from './opened.ts'
import type { Receiver } from './receiving.ts'
import { audienceAt, conversationAt } from './routing.ts'
import { type Person, personOf, recogniseSender } from './senders.ts'

type Services = NodeServices

const NOT_AN_APPROVER = 'You are not among the approvers of this call.'

function describeError(error: DeliveryError | StoreError): string {
  if (error._tag === 'DatabaseUnavailable') return 'Turnkeep cannot reach its database. Try again shortly.'
  return error._tag === 'DeliveryError'
    ? 'Turnkeep could not look up your groups. Try again shortly.'
    : error.detail
}

/**
 * The conversation that a command is for. Where replies go to threads, a command typed in the channel itself applies
 * to the sender's last thread.
 */
const commandTarget = Effect.fnUntraced(function* (
  opened: OpenedSurface,
  command: SurfaceEvent,
  sender: Person,
) {
  const { channel, thread, isDirect } = command
  if (!thread && !isDirect && opened.settings.replyIn === 'thread') {
    const own = { audience: audienceAt(opened, command, sender), openedBy: principalId(sender) }
    const last = yield* query((db) => lastConversationOf(db, opened.ref, own))
    if (last?.thread) return { conversation: { id: last.id }, address: last.thread }
  }
  return {
    conversation: conversationAt(opened, command, { channel, thread }, sender),
    address: addressOf(command),
  }
})

type SlashCommand = Parameters<SurfaceContext['command']>[0]

export const runCommand: (
  opened: OpenedSurface,
  receiver: Receiver,
  command: SlashCommand,
) => Effect.Effect<string, never, Services> = Effect.fnUntraced(
  function* (opened: OpenedSurface, { rateLimit }: Receiver, command: SlashCommand) {
    const text = `/${command.name.trim()} ${command.argument ?? ''}`.trim().toLowerCase()
    if (!findCommand(text)) return `There is no command ${quote(text.slice(1))}. Try "help".`
    const known = yield* recogniseSender(opened, command)
    if (!known.isAdmitted)
      return `You have no access ${command.isDirect ? 'yet' : 'in this channel'}. Ask an operator.`
    const excess = yield* rateLimit.count(command.sender.id)
    if (excess) return excess.text

    const { config } = yield* ActiveConfig
    const sender = yield* personOf(opened, known)
    if (text === '/connect') return yield* answerWithLinks(opened.ref.workspaceId, sender)
    const { conversation, address } = yield* commandTarget(opened, command, sender)
    // Only `/compact` has to run before it has an answer, so only its reply goes through the outbox.
    const outbox = text === '/compact'
    return yield* transaction(async (tx) => {
      const { turnId } = await intake(
        tx,
        {
          version: ENVELOPE_VERSION,
          workspace: opened.ref.workspaceId,
          source: { name: `${opened.name} command`, id: command.id },
          authority: authorityWithoutToken(sender),
          conversation,
          route: { surface: opened.name, address, outbox },
          lane: 'interactive',
          content: { text },
        },
        config,
      )
      return (await findTurn(tx.db, opened.ref, turnId))?.reply ?? 'That is on its way.'
    })
  },
  Effect.catch((error) => Effect.succeed(describeError(error))),
)

/**
 * Anyone who sees a button can press it. Someone without access in that channel can decide only if an approval rule
 * names them. Returns the error to show to the person, if any.
 */
export const decideByButton: (
  opened: OpenedSurface,
  press: Press,
) => Effect.Effect<string | undefined, never, Services> = Effect.fnUntraced(
  function* (opened: OpenedSurface, press: Press) {
    const known = yield* recogniseSender(opened, press)
    const principal = yield* personOf(opened, known)
    const isKnown = known.isAdmitted || principal.role === 'operator'
    const { workspaceId } = opened.ref
    const visibility = approvalsVisibleOnSurface(workspaceId, principal, isKnown)
    const { approvalId: id, decision } = press
    yield* decideApproval(
      { ...authorityWithoutToken(principal), visibility },
      { id, decision: decision === 'deny' ? 'deny' : 'approve', always: decision === 'always' },
    )
    return undefined
  },
  Effect.catch((error) =>
    Effect.succeed(
      error._tag === 'Refusal' && error.code === 'not_found' ? NOT_AN_APPROVER : describeError(error),
    ),
  ),
)
