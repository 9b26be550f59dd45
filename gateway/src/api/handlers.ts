import type { OperationName } from '@turnkeep/contracts'
import { auditHandlers } from '../access/audit.ts'
import { tokenHandlers } from '../access/tokens.ts'
import { actionHandlers } from '../actions/handlers.ts'
import { policyHandlers } from '../agents/explaining.ts'
import { agentHandlers } from '../agents/handlers.ts'
import { alertHandlers } from '../alerts/handlers.ts'
import { approvalHandlers } from '../approvals/handlers.ts'
import { artifactHandlers } from '../artifacts/handlers.ts'
import { holdHandlers } from '../backup/hold.ts'
import { boardHandlers } from '../board/handlers.ts'
import { usageHandlers } from '../budgets/handlers.ts'
import { exportConversation } from '../conversations/export.ts'
import { conversationHandlers } from '../conversations/handlers.ts'
import { executorHandlers } from '../executors/handlers.ts'
import { capabilityHandlers } from '../health/capabilities.ts'
import { inspectionHandlers } from '../inspection/handlers.ts'
import { sendMessage } from '../intake/send.ts'
import { knowledgeHandlers } from '../knowledge/handlers.ts'
import { memoryHandlers } from '../memory/handlers.ts'
import { deliveryHandlers } from '../outbox/handlers.ts'
import { overviewHandlers } from '../overview/handlers.ts'
import { peopleHandlers } from '../people/handlers.ts'
import { identityHandlers } from '../people/identities.ts'
import { scheduleHandlers } from '../schedules/handlers.ts'
import { linkHandlers } from '../sessions/opening.ts'
import { stateHandlers } from '../state/handlers.ts'
import { surfaceHandlers } from '../surfaces/health.ts'
import { pairingHandlers } from '../surfaces/pairing.ts'
import { turnHandlers } from '../turns/handlers.ts'
import { webhookHandlers } from '../webhooks/handlers.ts'
import { workflowHandlers } from '../workflows/handlers.ts'
import type { Handlers } from './handler.ts'

/** The compiler refuses an operation of the table that has no handler here. */
export const handlers: Handlers<OperationName> = {
  'messages.send': sendMessage,
  ...turnHandlers,
  ...conversationHandlers,
  'conversations.export': exportConversation,
  ...stateHandlers,
  ...usageHandlers,
  ...inspectionHandlers,
  ...artifactHandlers,
  ...approvalHandlers,
  ...actionHandlers,
  ...policyHandlers,
  ...boardHandlers,
  ...workflowHandlers,
  ...memoryHandlers,
  ...knowledgeHandlers,
  ...webhookHandlers,
  ...surfaceHandlers,
  ...pairingHandlers,
  ...deliveryHandlers,
  ...executorHandlers,
  ...scheduleHandlers,
  ...alertHandlers,
  ...capabilityHandlers,
  ...holdHandlers,
  ...agentHandlers,
  ...overviewHandlers,
  ...tokenHandlers,
  ...linkHandlers,
  ...identityHandlers,
  ...peopleHandlers,
  ...auditHandlers,
}
