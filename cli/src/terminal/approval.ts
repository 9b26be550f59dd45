/** A request for approval as its approver must see it. */
import { type Approval, exactJson } from '@turnkeep/contracts'
import { formatTime } from './text.ts'

type Request = Pick<Approval, 'tool' | 'input' | 'why'>

export function formatRequest({ tool, input, why }: Request): string {
  return `Approval needed: ${tool} ${exactJson(input, 2)}\n${why}`
}

export function whoDecides({ approvers, selfApproval, expiresAt }: Approval): string {
  const who = approvers.join(' or ') || 'nobody'
  return `For ${who} to decide${selfApproval ? '' : ', other than who asked'}, until ${formatTime(expiresAt)}.`
}
