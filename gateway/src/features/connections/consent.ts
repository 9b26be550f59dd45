/**
 * What a person's own account gives is theirs to share. Where others see the conversation or its reply, they are asked
 * before the call, so that nothing of its result is stored until they agree. Their consent lasts for the rest of the turn.
 */
import { AskRule, type Config, describePrincipal, issuerOf, principalId, quote } from '@turnkeep/contracts'
import {
  type ActionRow,
  findPersonId,
  firstRouteOf,
  hasConsent,
  type TurnRow,
  updateAndReadAction,
} from '@turnkeep/db'
import type { CheckedCall, Consent } from '../../core/actions/admission.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { requestApproval } from '../approvals/asking.ts'
import type { StoredSource } from './credentials.ts'

const TERMS = { ...AskRule.parse('*'), approvers: ['requester'], selfApproval: true }

/** A person's schedule runs in a private conversation, but may deliver its reply to a channel or to someone else. */
async function isDeliveredToOthers(
  { db, row }: LockedConversation,
  { workspaceId, authority: { principal, policySurface } }: TurnRow,
  { surfaces }: Config,
): Promise<boolean> {
  if (policySurface !== 'schedule' || principal.kind !== 'person') return false
  const route = await firstRouteOf(db, { id: row.homeId ?? row.id, workspaceId })
  if (!route?.outbox) return false
  const { surface, address } = route
  const settings = surfaces[surface]
  if (!settings || !address?.startsWith('@')) return true
  const recipient = { issuer: issuerOf(surface, settings), user: address.slice(1) }
  return (await findPersonId(db, workspaceId, recipient)) !== principal.personId
}

export async function requestConsentIfShared(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  checked: CheckedCall,
  { connection, auth }: StoredSource,
  config: Config,
): Promise<Consent> {
  const { db, row } = conversation
  const { principal } = turn.authority
  if (auth.identity === 'shared') return { approver: null }
  const isPrivate = row.audience === principalId(principal)
  const staysTheirs = isPrivate && !(await isDeliveredToOthers(conversation, turn, config))
  if (staysTheirs || (await hasConsent(db, turn, connection))) return { approver: null }
  const [seen, shared] = isPrivate
    ? ['this schedule delivers its reply to others', 'may be in that reply']
    : ['others can see this conversation', 'is shared here, and may be remembered here']
  const why = `This uses ${describePrincipal(principal)}’s own ${quote(connection)} account, and ${seen}. If they agree, what the agent gets from that account during this turn ${shared}.`
  await requestApproval(conversation, turn, await updateAndReadAction(db, action, checked), {
    terms: { ...TERMS, expires: auth.waitFor },
    offer: null,
    repeats: null,
    why,
    consentTo: connection,
  })
  return 'waiting'
}
