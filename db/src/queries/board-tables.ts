import type {
  Audience,
  Closing,
  Mark,
  MemoryAudience,
  Move,
  NewDecision,
  NewWorkArtifact,
  Principal,
  Route,
  Signal,
  Task,
  TaskStatus,
  WorkflowInputs,
  WorkflowStep,
  WorkItem,
  WorkStatus,
} from '@turnkeep/contracts'
import type { Generated } from 'kysely'
import type { StoredAuthority } from '../stored-authority.ts'

export interface BoardTables {
  workItems: {
    id: string
    workspaceId: string
    key: string | null
    version: Generated<number>
    title: string
    description: string
    criteria: string[]
    owner: string
    status: Generated<WorkStatus>
    /** The status that someone last moved the item to. `status` also takes its tasks into account. */
    stage: Generated<Move['status']>
    audience: Audience
    issuer: string
    scope: MemoryAudience
    agent: string | null
    maker: StoredAuthority
    madeBy: string
    mark: Mark | null
    conversationId: string | null
    route: Route | null
    workflow: string | null
    inputs: WorkflowInputs
    pins: Generated<WorkItem['values']>
    closing: Pick<Closing, 'verdicts' | 'summary'> | null
    lastSeq: Generated<number>
    createdAt: Generated<Date>
    updatedAt: Generated<Date>
    closedAt: Date | null
  }
  workTasks: Pick<
    Task,
    'key' | 'title' | 'description' | 'agent' | 'dependsOn' | 'reason' | 'output' | 'run'
  > & {
    itemId: string
    workspaceId: string
    place: number
    version: Generated<number>
    status: Generated<TaskStatus>
    /** Blocked by hand, so that the task does not become ready by itself. */
    held: Generated<boolean>
    maker: StoredAuthority
    step: WorkflowStep | null
    retries: number
    failures: Generated<number>
    runs: Generated<number>
    /** A run of the task has started and not yet ended. */
    live: Generated<boolean>
    /** The task waits out the delay before a retry. */
    resting: Generated<boolean>
    createdAt: Generated<Date>
  }
  workChanges: {
    id: Generated<string>
    itemId: string
    workspaceId: string
    seq: number
    what: string
    task: string | null
    detail: string
    record: NewDecision | NewWorkArtifact | null
    actor: Principal | null
    at: Generated<Date>
  }
  signals: Pick<Signal, 'id' | 'conversationId' | 'note' | 'itemId' | 'status'> & {
    workspaceId: string
    route: Route
    maker: StoredAuthority
    at: Date | null
    state: Generated<Signal['state']>
    createdAt: Generated<Date>
  }
}
