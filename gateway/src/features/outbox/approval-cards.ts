/**
 * A card is a message on a surface that shows an approval and its buttons. Cards go to the requester's chat, and to
 * the approvers that the config names. They are queued under the lock of the approval's conversation, so the
 * transaction that closes the approval finds them all and can update each.
 */
import { type Config, describePrincipal, issuerOf, type SurfaceConfig, surfacesIn } from '@turnkeep/contracts'
import {
  type ApprovalView,
  type DeliveryRow,
  findApproval,
  findPerson,
  lockConversation,
  routeToRequester,
  type Sql,
  updateCards,
} from '@turnkeep/db'
import { z } from 'zod'
import type { Transaction } from '../../core/database/store.ts'
import type { HookRegistration } from '../../core/hooks.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { approvalRequested } from '../approvals/asking.ts'
import { approvalClosed } from '../approvals/deciding.ts'
import { approvalReworded } from '../approvals/repeats.ts'
import { directRouteTo } from './direct-routes.ts'
import { queueDelivery } from './queueing.ts'

/** Marks the address of a group. The outbox replaces such a delivery with one DM for each member. */
const GROUP_PREFIX = 'group:'
const MAX_MEMBERS = 50

const ApprovalRef = z.object({ id: z.uuid(), conversationId: z.uuid() })
type ApprovalRef = z.infer<typeof ApprovalRef>

type Card = Pick<DeliveryRow, 'surface' | 'kind' | 'text'> & { address: string; line?: string }

/** A card's plain text, for a surface that draws no card of its own. */
export function describeApproval({ id, agent, tool, input, principal, status }: ApprovalView): string {
  const call = `${agent} wants to call ${tool} for ${describePrincipal(principal)} with ${JSON.stringify(input)}.`
  return `${call} Approval ${id} is ${status}.`
}

async function lockPendingApproval(
  { db }: Transaction,
  workspaceId: string,
  ref: ApprovalRef,
): Promise<ApprovalView | undefined> {
  await lockConversation(db, { id: ref.conversationId, workspaceId })
  const approval = await findApproval(db, { workspaceId }, ref.id)
  return approval?.status === 'pending' ? approval : undefined
}

function queueCard(tx: Transaction, approval: ApprovalView, card: Card): Promise<void> {
  const { id: approvalId, workspaceId, conversationId, turnId, agent } = approval
  const key = `${card.kind} ${approvalId} ${card.surface} ${card.address}`
  return queueDelivery(tx, { workspaceId, key, conversationId, turnId, agent, approvalId, ...card })
}

/** The DM addresses on this surface for one entry of an approval's `approvers`. */
async function directAddressesOf(
  db: Sql,
  approver: string,
  workspaceId: string,
  name: string,
  surface: SurfaceConfig,
): Promise<string[]> {
  const issuer = issuerOf(name, surface)
  const { users, groups } = surface.operators
  if (approver === 'operator')
    return [...users.map((user) => `@${user}`), ...groups.map((group) => GROUP_PREFIX + group)]
  const [, kind, id] = /^(\w+):(.+)$/.exec(approver) ?? []
  if (kind === 'person' && id) {
    const identities = (await findPerson(db, workspaceId, id))?.identities ?? []
    return identities.filter((identity) => identity.issuer === issuer).map(({ user }) => `@${user}`)
  }
  if (!id?.startsWith(`${issuer}/`)) return []
  return [(kind === 'group' ? GROUP_PREFIX : '@') + id.slice(issuer.length + 1)]
}

async function approverAddresses(
  db: Sql,
  approval: ApprovalView,
  name: string,
  surface: SurfaceConfig,
): Promise<string[]> {
  const { channel, dm } = surface.approvals
  // Nobody in the approvers' channel can give someone's consent.
  const addresses = channel === undefined || approval.consentTo !== null ? [] : [channel]
  for (const approver of dm ? approval.approvers : [])
    addresses.push(...(await directAddressesOf(db, approver, approval.workspaceId, name, surface)))
  return addresses
}

async function remind(
  tx: Transaction,
  workspaceId: string,
  ref: ApprovalRef & { surface: string },
  config: Config,
) {
  const [approval, surface] = [await lockPendingApproval(tx, workspaceId, ref), config.surfaces[ref.surface]]
  if (!approval || !surface) return
  const until = approval.expiresAt.toISOString().replace(/T(\d+:\d+).*/, ' $1 UTC')
  const text = `Reminder: ${approval.agent}’s call of \`${approval.tool}\` still waits for approval, until ${until}.`
  for (const address of await approverAddresses(tx.db, approval, ref.surface, surface))
    await queueCard(tx, approval, { surface: ref.surface, address, kind: 'notice', text })
}

export const remindApprovers: Job<ApprovalRef & { surface: string }> = defineJob(
  'approval.reminder',
  ApprovalRef.extend({ surface: z.string() }),
  remind,
)

export const postCards: Job<ApprovalRef> = defineJob(
  'approval.cards',
  ApprovalRef,
  async (tx, workspaceId, ref, config) => {
    const surfaces = surfacesIn(config, workspaceId)
    const approval = surfaces.length > 0 && (await lockPendingApproval(tx, workspaceId, ref))
    if (!approval) return
    const card = { kind: 'approval', text: '' } as const
    const { route, conversationId: line } = (await routeToRequester(tx.db, approval)) ?? {}
    if (route?.address)
      await queueCard(tx, approval, { ...card, surface: route.surface, address: route.address, line })
    else if (approval.consentTo !== null) {
      // Nobody else can give a consent, so without a chat it is asked for in a DM.
      const direct = await directRouteTo(tx.db, config, approval, { orLinked: true })
      if (direct) await queueCard(tx, approval, { ...card, ...direct })
    }

    for (const [surface, settings] of surfaces) {
      const addresses = await approverAddresses(tx.db, approval, surface, settings)
      for (const address of addresses) await queueCard(tx, approval, { ...card, surface, address })
      const { remindAfter } = settings.approvals
      if (addresses.length > 0 && remindAfter)
        await remindApprovers.send(tx, workspaceId, { ...ref, surface }, remindAfter)
    }
  },
)

export function addressedGroup({ approvalId, address }: DeliveryRow): string | undefined {
  return approvalId !== null && address?.startsWith(GROUP_PREFIX)
    ? address.slice(GROUP_PREFIX.length)
    : undefined
}

/** Queues a card for each member of a group. Returns the problem instead if the group is empty or too large. */
export async function queueCardsForMembers(
  tx: Transaction,
  delivery: DeliveryRow,
  users: string[],
): Promise<string | undefined> {
  if (users.length === 0) return 'The group has no members.'
  if (users.length > MAX_MEMBERS)
    return `The group has over ${MAX_MEMBERS} members. Send its approvals to a channel.`
  const { workspaceId, approvalId, conversationId, surface, kind, text } = delivery
  const approval =
    approvalId &&
    conversationId &&
    (await lockPendingApproval(tx, workspaceId, { id: approvalId, conversationId }))
  if (approval)
    for (const user of users) await queueCard(tx, approval, { surface, address: `@${user}`, kind, text })
  return undefined
}

async function editCards(
  { buffered, row, hint }: LockedConversation,
  id: string,
  change: string,
): Promise<void> {
  await updateCards(buffered, { id, workspaceId: row.workspaceId }, change)
  hint({ kind: 'delivery', key: 'due' })
}

export const keepCardsCurrent: readonly HookRegistration[] = [
  approvalRequested.on((conversation, { workspaceId, conversationId }, { data }) =>
    postCards.send(conversation, workspaceId, { id: data.approvalId, conversationId }),
  ),
  approvalReworded.on((conversation, id, resolvedId) =>
    editCards(conversation, id, `resolved ${resolvedId}`),
  ),
  approvalClosed.on((conversation, { data }) => editCards(conversation, data.approvalId, 'closed')),
]
