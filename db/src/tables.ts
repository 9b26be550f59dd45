import type {
  Action,
  ActionStatus,
  Alert,
  ApprovalStatus,
  Artifact,
  Audience,
  AuditEntry,
  ContextReport,
  EventData,
  EventType,
  Evidence,
  Frame,
  Lane,
  Mark,
  MemoryAudience,
  ModelCall,
  NodeReport,
  Pins,
  Principal,
  QueueMode,
  Route,
  ToolEffect,
  ToolInput,
  TurnError,
  TurnStatus,
  TurnWait,
  WaitKind,
  WebhookEvent,
} from '@turnkeep/contracts'
import type { Generated, Kysely, Selectable } from 'kysely'
import type { BoardTables } from './queries/board-tables.ts'
import type { ConnectionTables } from './queries/connection-tables.ts'
import type { ExecutorTables } from './queries/executor-tables.ts'
import type { MemoryTables } from './queries/memory-tables.ts'
import type { OutboxTables } from './queries/outbox-tables.ts'
import type { ScheduleTables } from './queries/schedule-tables.ts'
import type { SurfaceTables } from './queries/surface-tables.ts'
import type { StoredAuthority, StoredEnvelope } from './stored-authority.ts'

interface OfConversation {
  id: string
  workspaceId: string
  conversationId: string
  createdAt: Generated<Date>
}

/** The migrations say what the columns mean. A column named `digest` is a hash. */
export interface Tables
  extends ConnectionTables,
    ExecutorTables,
    BoardTables,
    MemoryTables,
    ScheduleTables,
    OutboxTables,
    SurfaceTables {
  workspaces: { id: string; createdAt: Generated<Date> }
  people: {
    id: string
    workspaceId: string
    createdAt: Generated<Date>
    disabledAt: Date | null
    erasingAt: Date | null
    erasedAt: Date | null
  }
  personTimezones: { personId: string; workspaceId: string; timezone: string }
  identities: {
    workspaceId: string
    issuer: string
    subject: string
    personId: string
    notInGroups: string[] | null
  }
  tokens: {
    id: string
    workspaceId: string
    name: string
    hash: string
    principal: Principal
    agents: string[] | null
    parentId: string | null
    mintedBy: Principal | null
    mintedWith: string | null
    claims: Record<string, unknown> | null
    createdAt: Generated<Date>
    expiresAt: Date | null
    revokedAt: Date | null
  }
  tickets: {
    hash: string
    workspaceId: string
    tokenId: string | null
    sessionId: string | null
    expiresAt: Date
  }
  sessions: {
    id: Generated<string>
    workspaceId: string
    kind: 'cookie' | 'link'
    hash: string
    tokenId: string | null
    proof: string | null
    expiresAt: Date
  }
  audit: {
    id: Generated<string>
    workspaceId: string
    actor: Principal
    what: string
    target: string
    detail: AuditEntry['detail']
    createdAt: Generated<Date>
  }
  conversations: {
    id: string
    workspaceId: string
    key: string
    agent: string
    surface: string
    issuer: string
    openedBy: string
    thread: string | null
    audience: Audience
    title: string | null
    archived: Generated<boolean>
    expired: Generated<boolean>
    erasures: Generated<number>
    lastSeq: Generated<number>
    parentId: string | null
    homeId: string | null
    pins: Generated<Pins>
    checkpointSeq: number | null
    historyAfter: Generated<number>
    freshAfter: Generated<number>
    /** Null in any table means that 0.1.0 wrote the row. */
    mark: Mark | null
    untold: Generated<number[]>
    createdAt: Generated<Date>
    updatedAt: Generated<Date>
  }
  events: {
    workspaceId: string
    conversationId: string
    seq: number
    turnId: string | null
    type: EventType
    version: number
    data: unknown
    size: number
    at: Generated<Date>
  }
  turns: {
    id: string
    workspaceId: string
    conversationId: string
    firstSeq: number
    status: Generated<TurnStatus>
    mode: QueueMode
    lane: Lane
    principal: Principal
    tokenId: string | null
    purpose: Generated<'reply' | 'compact'>
    evidence: Generated<Evidence[]>
    /** The stored name for the rest of the turn's authority, beside `principal` and `tokenId`. See `stored-authority.ts`. */
    mandate: Generated<StoredAuthority['mandate']>
    parentId: string | null
    handoff: { agent: string; note: string } | null
    pauses: Generated<number>
    wakeAt: Date | null
    heldUntil: Date | null
    waitingFor: TurnWait | null
    told: Generated<string[]>
    route: Route
    pending: number[]
    inputBytes: number
    attempt: Generated<number>
    startedAttempt: Generated<number>
    nodeId: string | null
    crashes: Generated<number>
    barredTools: string[] | null
    steps: Generated<number>
    outputSchema: string | null
    /** How many replies violated `outputSchema`. */
    misfits: Generated<number>
    webhooks: Generated<Record<string, WebhookEvent[]>>
    replySeq: number | null
    error: TurnError | null
    mergedInto: string | null
    createdAt: Generated<Date>
    endedAt: Date | null
  }
  turnStops: {
    turnId: string
    workspaceId: string
    reason: EventData<'turn.cancelled'>['reason']
    stoppedBy: Principal
  }
  messageStops: { conversationId: string; workspaceId: string; sourceId: string }
  envelopes: {
    workspaceId: string
    conversationId: string
    seq: number
    turnId: string
    sourceKey: string | null
    digest: string
    header: Omit<StoredEnvelope, 'content'>
  }
  actions: OfConversation & {
    turnId: string
    step: number
    place: number
    tool: string
    arguments: ToolInput | null
    input: ToolInput
    digest: string | null
    sensitive: Generated<readonly string[]>
    effect: ToolEffect | null
    atomic: Generated<boolean>
    status: Generated<ActionStatus>
    waitingFor: WaitKind | null
    deadlineAt: Date | null
    callbackHashes: Generated<string[]>
    approver: Principal | null
    attempt: number | null
    tries: Generated<number>
    resultSeq: number | null
    resolution: Action['resolution']
    mark: Mark | null
    startedAt: Date | null
    endedAt: Date | null
  }
  approvals: OfConversation & {
    turnId: string
    actionId: string
    ancestors: string[]
    homeId: string | null
    why: string
    approvers: string[]
    selfApproval: boolean
    repeats: string[] | null
    consentTo: string | null
    offer: { key: string; input: ToolInput } | null
    status: Generated<ApprovalStatus>
    decidedBy: Principal | null
    reason: string | null
    expiresAt: Date
    closedAt: Date | null
  }
  grants: OfConversation & {
    key: string
    tool: string
    input: ToolInput
    principal: Principal
    grantedBy: Principal
    revokedAt: Date | null
  }
  artifacts: OfConversation &
    Pick<Artifact, 'origin' | 'name' | 'mediaType' | 'bytes'> & { data: Uint8Array; mark: Mark | null }
  folderMarks: { workspaceId: string; agent: string; scope: MemoryAudience; mark: Mark }
  alerts: Pick<Alert, 'kind' | 'target' | 'detail' | 'closedBy'> & {
    id: Generated<string>
    workspaceId: string
    createdAt: Generated<Date>
    closedAt: Date | null
  }
  calls: OfConversation &
    Pick<
      ModelCall,
      'purpose' | 'model' | 'status' | 'inputTokens' | 'outputTokens' | 'cacheReadTokens' | 'cost'
    > & {
      turnId: string
      agent: string
      payerId: string | null
      scopes: string[]
      report: ContextReport
      afterSeq: number
      frame: string
      endedAt: Date | null
    }
  configs: {
    digest: string
    webhooks: Record<string, string>
    since: Generated<Date>
    appliedAt: Date | null
  }
  tokenScales: {
    workspaceId: string
    model: string
    low: number
    high: number
    windowTokens: number | null
    windowUntil: Date | null
  }
  frames: { workspaceId: string; digest: string; frame: Frame }
  /** Has a row while a restored database is held, so that no work starts. */
  hold: { backupAt: Date; restoredAt: Generated<Date> }
  pausedAgents: {
    workspaceId: string
    agent: string
    pausedBy: Principal
    reason: string
    createdAt: Generated<Date>
  }
  nodes: {
    id: string
    role: string
    startedAt: Generated<Date>
    heartbeatAt: Generated<Date>
    report: NodeReport | null
    unlockedAt: Date | null
  }
}

export type Row<T extends keyof Tables> = Selectable<Tables[T]>

/** What a named query runs on: the database, or a transaction. */
export type Sql = Kysely<Tables>

/** Names a row together with the workspace that it must be in. */
export interface Ref {
  id: string
  workspaceId: string
}

/** Text that is no UUID names no row, and Postgres would refuse to compare it with one. */
export function isUuid(text: string): boolean {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text)
}
