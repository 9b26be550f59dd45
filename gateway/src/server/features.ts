/** The list of features. A new feature is a folder under `features/`, and an entry here. */
import type { OperationName } from '@turnkeep/contracts'
import type { GatewayTool } from '../core/actions/gateway-tool.ts'
import type { Handlers } from '../core/api/handler.ts'
import type { Feature } from '../core/feature.ts'
import { actionsFeature } from '../features/actions/feature.ts'
import { agentsFeature } from '../features/agents/feature.ts'
import { alertsFeature } from '../features/alerts/feature.ts'
import { approvalsFeature } from '../features/approvals/feature.ts'
import { artifactsFeature } from '../features/artifacts/feature.ts'
import { auditFeature } from '../features/audit/feature.ts'
import { backgroundFeature } from '../features/background/feature.ts'
import { backupFeature } from '../features/backup/feature.ts'
import { boardFeature } from '../features/board/feature.ts'
import { budgetsFeature } from '../features/budgets/feature.ts'
import { childrenFeature } from '../features/children/feature.ts'
import { commandsFeature } from '../features/commands/feature.ts'
import { configDriftFeature } from '../features/config-drift/feature.ts'
import { configPrecedenceFeature } from '../features/config-precedence/feature.ts'
import { connectionsFeature } from '../features/connections/feature.ts'
import { conversationsFeature } from '../features/conversations/feature.ts'
import { executorsFeature } from '../features/executors/feature.ts'
import { healthFeature } from '../features/health/feature.ts'
import { inspectionFeature } from '../features/inspection/feature.ts'
import { knowledgeFeature } from '../features/knowledge/feature.ts'
import { mcpServerFeature } from '../features/mcp-server/feature.ts'
import { memoryFeature } from '../features/memory/feature.ts'
import { messagesFeature } from '../features/messages/feature.ts'
import { modelAlertsFeature } from '../features/model-alerts/feature.ts'
import { openAiApiFeature } from '../features/openai-api/feature.ts'
import { outboxFeature } from '../features/outbox/feature.ts'
import { outgoingWebhooksFeature } from '../features/outgoing-webhooks/feature.ts'
import { overviewFeature } from '../features/overview/feature.ts'
import { peopleFeature } from '../features/people/feature.ts'
import { questionsFeature } from '../features/questions/feature.ts'
import { retentionFeature } from '../features/retention/feature.ts'
import { schedulesFeature } from '../features/schedules/feature.ts'
import { searchFeature } from '../features/search/feature.ts'
import { secretKeyFeature } from '../features/secret-key/feature.ts'
import { sessionsFeature } from '../features/sessions/feature.ts'
import { stateFeature } from '../features/state/feature.ts'
import { surfacesFeature } from '../features/surfaces/feature.ts'
import { telemetryFeature } from '../features/telemetry/feature.ts'
import { tokensFeature } from '../features/tokens/feature.ts'
import { turnsFeature } from '../features/turns/feature.ts'
import { webhooksFeature } from '../features/webhooks/feature.ts'
import { workflowsFeature } from '../features/workflows/feature.ts'

/** Services start, hooks run and tools are offered to a model in this order. Where it does not matter, it is alphabetical. */
const list = [
  secretKeyFeature,
  telemetryFeature,
  budgetsFeature,
  outboxFeature,
  outgoingWebhooksFeature,
  commandsFeature,
  questionsFeature,
  artifactsFeature,
  stateFeature,
  childrenFeature,
  schedulesFeature,
  memoryFeature,
  knowledgeFeature,
  boardFeature,
  workflowsFeature,
  backgroundFeature,
  connectionsFeature,
  approvalsFeature,
  surfacesFeature,
  configPrecedenceFeature,
  actionsFeature,
  agentsFeature,
  alertsFeature,
  auditFeature,
  backupFeature,
  openAiApiFeature,
  configDriftFeature,
  conversationsFeature,
  executorsFeature,
  healthFeature,
  inspectionFeature,
  mcpServerFeature,
  messagesFeature,
  modelAlertsFeature,
  overviewFeature,
  peopleFeature,
  retentionFeature,
  searchFeature,
  sessionsFeature,
  tokensFeature,
  turnsFeature,
  webhooksFeature,
] as const

type OperationsOf<F> = F extends { handlers?: infer H } ? keyof NonNullable<H> : never
type Unhandled = Exclude<OperationName, OperationsOf<(typeof list)[number]>>

/** Each feature's own services are provided by the time that they are used, or the node fails to start. */
export const features = list as readonly Feature[]

/** If no feature handles an operation of the table, this does not compile, and the error names the operation. */
export const handlers: Handlers<OperationName> = Object.assign(
  {},
  ...features.map((feature) => feature.handlers),
) as Handlers<Exclude<OperationName, Unhandled>>

export const gatewayTools: readonly GatewayTool[] = features.flatMap(({ tools = [] }) => tools)
