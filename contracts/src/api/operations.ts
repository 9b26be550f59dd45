import type { z } from 'zod'
import { accessOperations } from './access.ts'
import { actionOperations } from './actions.ts'
import { agentOperations } from './agents.ts'
import { alertOperations } from './alerts.ts'
import { artifactOperations } from './artifacts.ts'
import { backgroundOperations } from './background.ts'
import { holdOperations } from './backup.ts'
import { boardOperations } from './board.ts'
import { capabilityOperations } from './capabilities.ts'
import { connectionOperations } from './connections.ts'
import { contextOperations } from './context.ts'
import { conversationOperations } from './conversations.ts'
import { deliveryOperations } from './deliveries.ts'
import { executorOperations } from './executors.ts'
import { inspectionOperations } from './inspection.ts'
import { knowledgeOperations } from './knowledge.ts'
import { memoryOperations } from './memory.ts'
import { messageOperations } from './messages.ts'
import { overviewOperations } from './overview.ts'
import { scheduleOperations } from './schedules.ts'
import { surfaceOperations } from './surfaces.ts'
import { webhookOperations } from './webhooks.ts'

export const operations = {
  ...messageOperations,
  ...conversationOperations,
  ...backgroundOperations,
  ...contextOperations,
  ...inspectionOperations,
  ...artifactOperations,
  ...actionOperations,
  ...connectionOperations,
  ...boardOperations,
  ...memoryOperations,
  ...knowledgeOperations,
  ...webhookOperations,
  ...surfaceOperations,
  ...deliveryOperations,
  ...executorOperations,
  ...scheduleOperations,
  ...alertOperations,
  ...capabilityOperations,
  ...holdOperations,
  ...agentOperations,
  ...overviewOperations,
  ...accessOperations,
} as const

export type OperationName = keyof typeof operations

/** What a caller passes. */
export type Params<N extends OperationName> = z.input<(typeof operations)[N]['input']>
/** What a handler gets: the same, with defaults filled in. */
export type Input<N extends OperationName> = z.output<(typeof operations)[N]['input']>
export type Output<N extends OperationName> = z.output<(typeof operations)[N]['output']>

export function isOperationName(name: string): name is OperationName {
  return Object.hasOwn(operations, name)
}

export const operationNames: readonly OperationName[] = Object.keys(operations).filter(isOperationName)
