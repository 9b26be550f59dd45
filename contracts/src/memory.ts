import { z } from 'zod'
import { Audience, Principal } from './access.ts'

export const MAX_MEMORY_CHARS = 4000

/**
 * Where a memory is recalled. `workspace` means every conversation of its agent. `service:NAME` means the conversations
 * that this service has on its own behalf, not for a person.
 */
export const MemoryAudience = z.union([...Audience.options, z.templateLiteral(['service:', z.string()])], {
  error: 'Write workspace, person:ID, channel:ID or service:NAME',
})
export type MemoryAudience = z.infer<typeof MemoryAudience>

export const MemoryText = z.string().trim().min(1).max(MAX_MEMORY_CHARS)

export const MemorySource = z.object({
  kind: z.enum(['api', 'tool', 'compaction']),
  principal: Principal,
  conversationId: z.uuid().optional(),
  turnId: z.uuid().optional(),
})
export type MemorySource = z.infer<typeof MemorySource>

export const Memory = z.object({
  id: z.uuid().describe('The text behind an id never changes.'),
  text: z.string(),
  audience: MemoryAudience,
  source: MemorySource,
  createdAt: z.iso.datetime(),
})
export type Memory = z.infer<typeof Memory>

/** The text of a memory or a passage, as a transcript holds it. */
export const Copy = z.object({
  id: z.uuid(),
  kind: z.enum(['memory', 'passage']),
  text: z.string(),
  isReported: z.boolean().optional().describe('A child of another agent quoted it in its result.'),
})
export type Copy = z.infer<typeof Copy>

/** A passage of a document, as a turn is given it. */
export const Evidence = z.object({
  id: z.uuid(),
  collection: z.string(),
  document: z.string().describe('The document’s name.'),
  text: z.string(),
})
export type Evidence = z.infer<typeof Evidence>
