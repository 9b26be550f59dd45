/**
 * The one answer to "may this caller do that?" for something that the caller can see. Which roles may use an operation
 * at all is in the table of operations, in `contracts`.
 */
import type { Audience, Authority, Principal } from '@turnkeep/contracts'
import {
  actsAs,
  isOperator,
  isPrivate,
  mayControl,
  namesOf,
  principalId,
  privateTo,
  reasonNotToDecide,
} from '@turnkeep/contracts'
import type { ApprovalView, ConversationRow } from '@turnkeep/db'
import { isNarrower } from './authority.ts'
import type { Caller } from './caller.ts'

/** Whether the caller is the application whose user this principal is. */
export function speaksFor(caller: Caller, principal: Principal): principal is Principal & { kind: 'person' } {
  const isItsUser =
    principal.kind === 'person' && principal.role === 'user' && principal.issuer === caller.name
  return caller.principal.role === 'app' && isItsUser
}

/** An application can speak as any of its users, so it can also stop their turns. */
export function mayCancelTurn(caller: Caller, { principal }: Authority): boolean {
  return mayControl(caller.principal, principal) || speaksFor(caller, principal)
}

/** An application sees all its users' conversations, but may not put one user's words into another's. */
export function mayWriteTo(sender: Principal, audience: Audience): boolean {
  if (sender.kind === 'service' || sender.serviceToken !== undefined || isOperator(sender.role)) return true
  return !isPrivate(audience) || audience === privateTo(sender.personId)
}

/**
 * An answer to an agent's question steers the turn that asked, so it must come from the same principal, in no lesser
 * role. It may come with another token, as a question can outlast a short-lived one.
 */
export function mayAnswerQuestion(
  { principal: sender }: Authority,
  { principal: asked }: Authority,
): boolean {
  return actsAs(sender, asked) && (sender.role === asked.role || isOperator(sender.role))
}

/** Why this authority may not decide an approval that it can see. Undefined if it may. */
export function whyMayNotDecide(
  { principal, tokenId }: Authority,
  approval: ApprovalView,
): string | undefined {
  // An application that asked in a user's name counts as the requester, so it cannot approve its own request.
  const requester = tokenId !== null && tokenId === approval.tokenId ? principal : approval.principal
  const reason = reasonNotToDecide(principal, { ...approval, requester })
  const reasons = {
    viewer: 'A viewer changes nothing.',
    notNamed: `This approval is for ${approval.approvers.join(' or ') || 'nobody'} to decide.`,
    own: 'The rule does not let you decide your own request. Ask another approver.',
  }
  return reason && reasons[reason]
}

/** Whether `actor` may start, or add to the prompt of, work that runs with the authority of `maker`. */
export function mayDirect(actor: Authority, maker: Authority): boolean {
  return mayControl(actor.principal, maker.principal) && !isNarrower(actor, maker)
}

/** Whether `actor` may take over part of `maker`'s text without rewriting all of it. */
export function isSameAuthor(actor: Authority, maker: Authority): boolean {
  const haveSameLimits = !isNarrower(actor, maker) && !isNarrower(maker, actor)
  return principalId(actor.principal) === principalId(maker.principal) && haveSameLimits
}

/** Whether the sender may compact a conversation or start it afresh: whoever began it, the person whose it is, or an operator. */
export function ownsConversation(
  sender: Principal,
  { openedBy, audience }: Pick<ConversationRow, 'openedBy' | 'audience'>,
): boolean {
  return isOperator(sender.role) || namesOf(sender).some((name) => name === openedBy || name === audience)
}
