/** The change feed tells a client which lists to read again. It carries no content. */
import { z } from 'zod'
import { Audience, type Role } from '../access.ts'
import { everyone, inWorkspace, operators, staff } from './operation.ts'

/** Below `/api/v1`. */
export const CHANGES_PATH = '/changes'

export const Topic = z.enum([
  'conversations',
  'approvals',
  'actions',
  'grants',
  'connections',
  'alerts',
  'deliveries',
  'pairings',
  'work',
  'schedules',
  'webhooks',
  'agents',
  'memories',
  'knowledge',
  'tokens',
  'audit',
])
export type Topic = z.infer<typeof Topic>

/** A role is notified only of the topics that it may list. */
const rolesByTopic: Record<Topic, readonly Role[]> = {
  conversations: everyone,
  approvals: everyone,
  actions: [...staff, 'app'],
  grants: staff,
  connections: everyone,
  alerts: staff,
  deliveries: staff,
  pairings: operators,
  work: everyone,
  schedules: staff,
  webhooks: staff,
  agents: everyone,
  memories: operators,
  knowledge: staff,
  tokens: ['admin', 'app'],
  audit: staff,
}

export function topicsFor(role: Role): Topic[] {
  return Topic.options.filter((topic) => rolesByTopic[topic].includes(role))
}

/** Who may see the changed row. If a field is missing, tokens that are limited by that field are not notified. */
export const ChangeSubject = z.object({
  workspaceId: z.string(),
  agent: z.string().nullish(),
  audience: Audience.optional(),
  issuer: z.string().optional(),
  /** Everyone in the workspace who may list the topic sees this row. */
  shared: z.boolean().optional(),
})
export type ChangeSubject = z.infer<typeof ChangeSubject>

export const Change = ChangeSubject.extend({ topic: Topic })
export type Change = z.infer<typeof Change>

/** The parameters of `changes.subscribe` on the WebSocket, and the query of `CHANGES_PATH`. */
export const SubscribeToChanges = z.strictObject(inWorkspace)

export interface Changed {
  topics: Topic[]
}
