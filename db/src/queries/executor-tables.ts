import type { ExecutorCall, ExecutorOutcome } from '@turnkeep/contracts'
import type { Generated } from 'kysely'

export interface ExecutorTables {
  executors: {
    workspaceId: string
    name: string
    tools: string
    instance: string
    offeredAt: Generated<Date>
    hasLeft: Generated<boolean>
    hasRoom: Generated<boolean>
    seenAt: Generated<Date>
  }
  executorCalls: {
    id: string
    workspaceId: string
    executor: string
    actionId: string
    nodeId: string
    request: Omit<ExecutorCall, 'id'>
    definition: string
    assignedTo: string | null
    begunBy: string | null
    outcome: ExecutorOutcome | null
    closed: Generated<boolean>
    createdAt: Generated<Date>
  }
}
