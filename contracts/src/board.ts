import { z } from 'zod'
import { Principal } from './access.ts'
import { HttpUrl, Name } from './config/values.ts'
import { PinKey } from './context.ts'
import { MemoryAudience } from './memory.ts'

export const MAX_TASKS = 100

/**
 * `open`, `blocked` and `review` follow from an item's tasks, or are set by hand. An item is in `review` when all its
 * tasks have ended and only the verdicts on its criteria are missing.
 */
export const WorkStatus = z.enum(['open', 'blocked', 'review', 'done', 'failed', 'cancelled'])
export type WorkStatus = z.infer<typeof WorkStatus>

export const TaskStatus = z.enum(['waiting', 'ready', 'running', 'blocked', 'done', 'failed', 'cancelled'])
export type TaskStatus = z.infer<typeof TaskStatus>

const Title = z.string().trim().min(1).max(200)
const Prose = z.string().max(20_000)
const Note = z.string().trim().min(1).max(2000)
const Criteria = z.array(Note).max(20).describe('What must be true for it to count as done.')
const Keys = z.array(Name).max(MAX_TASKS)
const version = z.int().min(1).describe('As last read. If it has changed since, nothing is written.')

export const NewTask = z.strictObject({
  key: Name.describe('Its short name within the item.'),
  title: Title,
  description: Prose.optional().describe('All that whoever does it needs to know.'),
  agent: z.string().optional().describe('Runs it once it is ready. Without one, it is done by hand.'),
  dependsOn: Keys.optional().describe('Keys of tasks that must be done first. It is given their outputs.'),
  retries: z.int().min(0).max(9).optional(),
})
export type NewTask = z.infer<typeof NewTask>

export const NewTasks = z.array(NewTask).max(MAX_TASKS)

export const NewItem = z.strictObject({
  title: Title,
  description: Prose.optional(),
  criteria: Criteria.optional(),
  owner: Title.optional().describe('The agent or person who answers for it.'),
  tasks: NewTasks.optional(),
})
export type NewItem = z.infer<typeof NewItem>

export const ItemChange = NewItem.omit({ tasks: true }).partial().extend({ version })
export type ItemChange = z.infer<typeof ItemChange>

export const Move = z.strictObject({
  version,
  status: WorkStatus.extract(['open', 'blocked', 'review']).describe(
    'While `blocked` by hand, no task starts.',
  ),
})
export type Move = z.infer<typeof Move>

export const TaskChange = z.strictObject({
  key: Name,
  version,
  title: Title.optional(),
  description: Prose.optional(),
  agent: z.string().nullable().optional(),
  dependsOn: Keys.optional(),
  status: z
    .enum(['ready', 'blocked', 'done', 'failed', 'cancelled'])
    .optional()
    .describe('`ready` unblocks or retries it.'),
  reason: Note.optional().describe('Why it is blocked, failed or cancelled.'),
  output: Prose.optional().describe('Its result, with `done`.'),
})
export type TaskChange = z.infer<typeof TaskChange>

const Verdict = z.strictObject({ met: z.boolean(), note: Note.optional() })

export const Closing = z.strictObject({
  version,
  verdicts: z.array(Verdict).max(20).optional().describe('One for each criterion, in order.'),
  summary: Note.optional(),
  cancel: z.boolean().optional().describe('Gives it up, with its open tasks. This needs no verdicts.'),
})
export type Closing = z.infer<typeof Closing>

export const NewDecision = z.strictObject({ decision: Note, reason: Note })
export type NewDecision = z.infer<typeof NewDecision>

export const NewWorkArtifact = z.strictObject({
  name: Title,
  text: z.string().max(50_000).optional(),
  url: HttpUrl.max(2000).optional(),
})
export type NewWorkArtifact = z.infer<typeof NewWorkArtifact>

export const ValueChange = z.strictObject({
  key: PinKey,
  value: z.string().max(1000).nullable().describe('Null takes it away.'),
  version: version.optional().describe('The value’s own, as last read. Left out for a new one.'),
})
export type ValueChange = z.infer<typeof ValueChange>

export const NewSignal = z.strictObject({
  note: Note.describe('What to do then.'),
  when: z.string().optional().describe('A delay such as 90m or 2d, or an ISO time with its zone.'),
  itemId: z
    .string()
    .max(200)
    .optional()
    .describe('When this item changes. With `when`, whichever comes first.'),
  status: WorkStatus.optional().describe('Only when the item has this status, or closes.'),
})
export type NewSignal = z.infer<typeof NewSignal>

const At = z.iso.datetime()

export const Task = z.object({
  key: z.string(),
  version: z.int(),
  title: z.string(),
  description: z.string(),
  status: TaskStatus,
  agent: z.string().nullable(),
  dependsOn: z.array(z.string()),
  reason: z.string().nullable(),
  output: z.string().nullable(),
  step: z.boolean().describe('A workflow’s step, which cannot be rewritten or finished by hand.'),
  runs: z.int(),
  run: z.object({ conversationId: z.uuid(), turnId: z.uuid() }).nullable().describe('The latest.'),
})
export type Task = z.infer<typeof Task>

export const TaskSummary = Task.pick({ key: true, title: true, status: true, agent: true, reason: true })
export type TaskSummary = z.infer<typeof TaskSummary>

export const WorkSummary = z.object({
  id: z.uuid(),
  workspace: z.string(),
  version: z.int(),
  title: z.string(),
  status: WorkStatus,
  held: z.boolean().describe('Blocked by hand, so that no task starts.'),
  owner: z.string(),
  audience: MemoryAudience,
  origin: z.object({
    principal: Principal,
    conversationId: z.uuid().nullable(),
    workflow: z.string().nullable(),
  }),
  tasks: z.array(TaskSummary),
  createdAt: At,
  updatedAt: At,
  closedAt: At.nullable(),
})
export type WorkSummary = z.infer<typeof WorkSummary>

const authorship = { by: Principal, at: At }

export const WorkItem = WorkSummary.extend({
  description: z.string(),
  criteria: z.array(z.object({ text: z.string(), verdict: Verdict.nullable() })),
  summary: z.string().nullable(),
  tasks: z.array(Task),
  values: z.record(z.string(), z.object({ value: z.string(), version: z.int() })),
  decisions: z.array(NewDecision.extend(authorship)),
  artifacts: z.array(NewWorkArtifact.extend(authorship)),
})
export type WorkItem = z.infer<typeof WorkItem>

export const WorkChange = z.object({
  seq: z.int(),
  what: z.string().describe('Such as item.created, task.running or value.pinned.'),
  task: z.string().nullable(),
  detail: z.string(),
  by: Principal.nullable().describe('Null for the board itself.'),
  at: At,
})
export type WorkChange = z.infer<typeof WorkChange>

export const Signal = z.object({
  id: z.uuid(),
  conversationId: z.uuid(),
  note: z.string(),
  at: At.nullable(),
  itemId: z.uuid().nullable(),
  status: WorkStatus.nullable(),
  state: z.enum(['pending', 'fired', 'cancelled']),
})
export type Signal = z.infer<typeof Signal>

/** Finds a cycle of dependencies, such as `['a', 'b', 'a']`. `needs` gives the keys that each key depends on. */
export function findCycle(needs: ReadonlyMap<string, readonly string[]>): string[] | undefined {
  const acyclic = new Set<string>()
  function search(keys: Iterable<string>, path: string[]): string[] | undefined {
    for (const key of keys) {
      if (path.includes(key)) return [...path.slice(path.indexOf(key)), key]
      const cycle = acyclic.has(key) ? undefined : search(needs.get(key) ?? [], [...path, key])
      if (cycle) return cycle
      acyclic.add(key)
    }
    return undefined
  }
  return search(needs.keys(), [])
}
