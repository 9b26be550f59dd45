import type { OperationName } from '@turnkeep/contracts'
import { auditHandlers } from '../core/api/audit.ts'
import type { Handlers } from '../core/api/handler.ts'
import { actionHandlers } from '../features/actions/handlers.ts'
import { policyHandlers } from '../features/agents/explaining.ts'
import { agentHandlers } from '../features/agents/handlers.ts'
import { alertHandlers } from '../features/alerts/handlers.ts'
import { approvalHandlers } from '../features/approvals/handlers.ts'
import { artifactHandlers } from '../features/artifacts/handlers.ts'
import { holdHandlers } from '../features/backup/hold.ts'
import { boardHandlers } from '../features/board/handlers.ts'
import { usageHandlers } from '../features/budgets/handlers.ts'
import { exportConversation } from '../features/conversations/export.ts'
import { conversationHandlers } from '../features/conversations/handlers.ts'
import { executorHandlers } from '../features/executors/handlers.ts'
import { capabilityHandlers } from '../features/health/capabilities.ts'
import { inspectionHandlers } from '../features/inspection/handlers.ts'
import { knowledgeHandlers } from '../features/knowledge/handlers.ts'
import { memoryHandlers } from '../features/memory/handlers.ts'
import { sendMessage } from '../features/messages/send.ts'
import { deliveryHandlers } from '../features/outbox/handlers.ts'
import { overviewHandlers } from '../features/overview/handlers.ts'
import { peopleHandlers } from '../features/people/handlers.ts'
import { identityHandlers } from '../features/people/identities.ts'
import { scheduleHandlers } from '../features/schedules/handlers.ts'
import { linkHandlers } from '../features/sessions/opening.ts'
import { stateHandlers } from '../features/state/handlers.ts'
import { surfaceHandlers } from '../features/surfaces/health.ts'
import { pairingHandlers } from '../features/surfaces/pairing.ts'
import { tokenHandlers } from '../features/tokens/handlers.ts'
import { turnHandlers } from '../features/turns/handlers.ts'
import { webhookHandlers } from '../features/webhooks/handlers.ts'
import { workflowHandlers } from '../features/workflows/handlers.ts'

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
