import type { GatewayTool } from '../core/actions/gateway-tool.ts'
import { artifactRead } from '../features/artifacts/tool.ts'
import { boardTools } from '../features/board/tools.ts'
import { delegate } from '../features/children/delegate.ts'
import { followUp } from '../features/children/follow-up.ts'
import { handoff } from '../features/children/handoff.ts'
import { knowledgeSearch } from '../features/knowledge/tool.ts'
import { memoryTools } from '../features/memory/tools.ts'
import { askUser } from '../features/questions/feature.ts'
import { scheduleTools } from '../features/schedules/tools.ts'
import { historySearch } from '../features/state/history-search.ts'
import { stateSet } from '../features/state/pins.ts'
import { workflowTools } from '../features/workflows/tools.ts'

export const gatewayTools: readonly GatewayTool[] = [
  askUser,
  artifactRead,
  stateSet,
  historySearch,
  delegate,
  handoff,
  followUp,
  ...scheduleTools,
  ...memoryTools,
  knowledgeSearch,
  ...boardTools,
  ...workflowTools,
]
