import type { Feature } from '../../core/feature.ts'
import { copyApprovalsOfChildren, copyApprovalToRoot } from './approvals.ts'
import { findChildrenAndContinuations } from './background.ts'
import { copyConnectionRequestsOfChildren, copyConnectionRequestToRoot } from './connections.ts'
import { cancelQueuedContinuations, startContinuation } from './continuations.ts'
import { delegate } from './delegate.ts'
import { followUp } from './follow-up.ts'
import { completeHandoff, handoff } from './handoff.ts'
import { cancelChildren, reportChildOutcome, reportToParent } from './outcomes.ts'

/** Lets an agent delegate to a child conversation, hand its conversation over, and set a follow-up. */
export const childrenFeature: Feature = {
  tools: [delegate, handoff, followUp],
  jobs: [reportToParent, startContinuation, copyApprovalToRoot, copyConnectionRequestToRoot],
  hooks: [
    findChildrenAndContinuations,
    cancelChildren,
    cancelQueuedContinuations,
    reportChildOutcome,
    completeHandoff,
    ...copyApprovalsOfChildren,
    ...copyConnectionRequestsOfChildren,
  ],
}
