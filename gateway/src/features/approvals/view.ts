import type { Approval } from '@turnkeep/contracts'
import type { ApprovalView } from '@turnkeep/db'

export function toApproval({
  workspaceId: _workspaceId,
  tokenId: _tokenId,
  ancestors: _ancestors,
  homeId: _homeId,
  repeats: _repeats,
  principal,
  offer,
  ...row
}: ApprovalView): Approval {
  return {
    ...row,
    requester: principal,
    offersAlways: offer !== null,
    alwaysInput: offer?.input ?? null,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
    closedAt: row.closedAt?.toISOString() ?? null,
  }
}
