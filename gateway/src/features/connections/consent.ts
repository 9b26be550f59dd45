/**
 * What a person's own account gives is theirs to share. In a conversation that others see, they are asked before the
 * call, so that nothing of its result is stored until they agree. Their consent lasts for the rest of the turn.
 */
import { AskRule, describePrincipal, principalId, quote } from '@turnkeep/contracts'
import { type ActionRow, hasConsent, type TurnRow, updateAndReadAction } from '@turnkeep/db'
import type { CheckedCall, Consent } from '../../core/actions/admission.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { requestApproval } from '../approvals/asking.ts'
import type { StoredSource } from './credentials.ts'

const TERMS = { ...AskRule.parse('*'), approvers: ['requester'], selfApproval: true }

export async function requestConsentIfShared(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  checked: CheckedCall,
  { connection, auth }: StoredSource,
): Promise<Consent> {
  const { db, row } = conversation
  const { principal } = turn.authority
  const staysTheirs = auth.identity === 'shared' || row.audience === principalId(principal)
  if (staysTheirs || (await hasConsent(db, turn, connection))) return { approver: null }
  const why = `This uses the own ${quote(connection)} account of ${describePrincipal(principal)}, and others can see this conversation. If they agree, what the agent gets from that account during this turn is shared here, and may be remembered here.`
  await requestApproval(conversation, turn, await updateAndReadAction(db, action, checked), {
    terms: { ...TERMS, expires: auth.waitFor },
    offer: null,
    repeats: null,
    why,
    consentTo: connection,
  })
  return 'waiting'
}
