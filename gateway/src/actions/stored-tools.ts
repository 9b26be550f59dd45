import { artifactRead } from '../artifacts/tool.ts'
import { boardTools } from '../board/tools.ts'
import { delegate } from '../children/delegate.ts'
import { followUp } from '../children/follow-up.ts'
import { handoff } from '../children/handoff.ts'
import { knowledgeSearch } from '../knowledge/tool.ts'
import { memoryTools } from '../memory/tools.ts'
import { scheduleTools } from '../schedules/tools.ts'
import { historySearch } from '../state/history-search.ts'
import { stateSet } from '../state/pins.ts'
import { workflowTools } from '../workflows/tools.ts'
import { askUser } from './questions.ts'
import type { StoredTool } from './stored-tool.ts'

export const storedTools: readonly StoredTool[] = [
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
