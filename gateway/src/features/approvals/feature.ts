import type { Feature } from '../../core/feature.ts'
import { requestApprovalIfNeeded } from './asking.ts'
import { withdrawApproval } from './deciding.ts'
import { approvalHandlers } from './handlers.ts'

/** Makes a risky call wait until a person approves it, or a grant covers it. */
export const approvalsFeature: Feature<keyof typeof approvalHandlers> = {
  handlers: approvalHandlers,
  hooks: [requestApprovalIfNeeded, withdrawApproval],
}
