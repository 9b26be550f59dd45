import { z } from 'zod'
import { Principal } from '../access.ts'
import { everyone, Id, type Operation, senders } from './operation.ts'

/** Something that a conversation has set going, and that runs or will run without another message. */
export const BackgroundWork = z.object({
  id: z.string().describe('Short enough to type after `/stop`.'),
  kind: z
    .enum(['child', 'follow-up', 'handoff', 'signal', 'task', 'schedule', 'turn'])
    .describe('A `turn` is one of this conversation that nobody typed, such as for a child’s result.'),
  description: z.string().describe('The start of its task or note.'),
  rootId: z.uuid().nullable().describe('The turn that it descends from. Null if no turn made it.'),
  principal: Principal,
  dueAt: z.iso.datetime().nullable().describe('When it starts, if it waits for a time.'),
  targetId: z.uuid().nullable().describe('The id of its turn, signal, work item or schedule, if it has one.'),
})
export type BackgroundWork = z.infer<typeof BackgroundWork>

export const backgroundOperations = {
  'background.list': {
    summary: 'List all that a conversation has set going',
    method: 'GET',
    path: '/conversations/{id}/background',
    roles: everyone,
    input: z.strictObject({ id: Id }),
    output: z.object({ items: z.array(BackgroundWork) }),
  },
  'background.stop': {
    summary: 'Stop one thing that a conversation has set going, all of one root, or all',
    method: 'POST',
    path: '/conversations/{id}/background/stop',
    roles: senders,
    input: z.strictObject({
      id: Id,
      only: z.string().max(100).optional().describe('The `id` of one item of `background.list`.'),
      rootId: z.uuid().optional().describe('Only this turn, and what descends from it.'),
    }),
    output: z.object({
      stopped: z.array(BackgroundWork),
      goingOn: z.array(BackgroundWork).describe('What was not chosen, or is not yours to stop.'),
    }),
  },
} as const satisfies Record<string, Operation>
