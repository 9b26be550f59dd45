import type { Feature } from '../../core/feature.ts'
import { requestApprovalIfNeeded } from './asking.ts'
import { withdrawApproval } from './deciding.ts'
import { approvalHandlers } from './handlers.ts'
import { reviseApprovalElsewhere, reviseApprovalsOfRepeats } from './repeats.ts'

/** Makes a risky call wait until a person approves it, or a grant covers it. */
export const approvalsFeature: Feature<keyof typeof approvalHandlers> = {
  handlers: approvalHandlers,
  jobs: [reviseApprovalElsewhere],
  hooks: [requestApprovalIfNeeded, withdrawApproval, reviseApprovalsOfRepeats],
}
