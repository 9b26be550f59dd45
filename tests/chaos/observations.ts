/**
 * All that the checker may know: what clients, the model server, the tool server, the chat platform and the receiver of
 * outgoing webhooks saw. Every message holds a mark, such as `m12`, by which it is recognised wherever it turns up.
 */

/** `pay` is unsafe, `refund` and `decline` also need an approval, and `delegate` has a child pay. */
export type Kind = 'chat' | 'pay' | 'refund' | 'decline' | 'delegate'

export const WORKSPACES = ['default', 'second'] as const
export type Workspace = (typeof WORKSPACES)[number]

export interface Message {
  kind: Kind
  workspace: Workspace
  /** The edition of the config that every node had loaded when the message was written. */
  edition: number
}

export interface SeenEvent {
  seq: number
  type: string
  text?: string
}

/** A conversation by HTTP, a WebSocket or a webhook, a DM on the chat platform, or a one-time schedule's target. */
export interface Line {
  name: string
  way: 'HTTP' | 'WebSocket' | 'webhook' | 'chat' | 'schedule'
  /** The marks of its messages, in the order in which they were acknowledged. */
  accepted: string[]
  /** Sent with no answer and not sent again, so each may be answered or not. */
  doubtful: string[]
  /** The final texts that its client got. */
  replies: string[]
  conversationId?: string
  /** What its subscriber was sent over all its connections, and what a read at the end gave. */
  followed?: SeenEvent[]
  transcript?: SeenEvent[]
}

/** A schedule that fires throughout the run, always with the same message. */
export interface Recurrence {
  mark: string
  everyMs: number
  runs: { dueAt: string; status: string; times: number }[]
}

/**
 * The model and tool servers put a new stamp, such as `s3-7`, into each answer that they give to a stop's work. So a
 * request that holds a stamp was started after that answer was given.
 */
export type StopEvent =
  | { what: 'answer'; stamp: string }
  | { what: 'tool call' | 'model call'; stamps: string[] }
  /** `lifted` is noted before the request that resumes a paused agent is sent. */
  | { what: 'acknowledged' | 'lifted' }

export interface Stop {
  name: string
  how: '/stop' | '/new' | 'turns.cancel' | 'work.close' | 'tokens.revoke' | 'agents.pause'
  /** In the order in which they happened. */
  events: StopEvent[]
}

export interface Observations {
  lines: Line[]
  messages: Map<string, Message>
  /** The last edition of the config that every node has loaded. */
  edition: number
  /** For each model call, the marks of the messages in its prompt, and the edition of its instructions. */
  prompts: { marks: string[]; edition: number }[]
  /** Requests to the tool server, and approvals as they were about to be sent, in one order. */
  acts: { what: 'approved' | 'pay' | 'refund' | 'ship'; mark: string }[]
  /** Each request of an outgoing webhook that told of a reply. `id` is its `webhook-id`. */
  announcements: { id: string; conversationId: string; reply: string }[]
  recurrences: Recurrence[]
  stops: Stop[]
  /** The marks of the messages whose first model call was answered after another attempt had taken their turn. */
  answeredLate: string[]
  /** The marks that a workspace's agent, token or outgoing webhook got to see or to change. */
  sightings: { workspace: Workspace; where: string; marks: string[] }[]
  /** What was still under way when the run gave up waiting. */
  stuck: string[]
  /** Answers that a client should never get, and nodes that ended by themselves. */
  surprises: string[]
}

export const marksIn = (text: string): string[] => text.match(/\bm\d+\b/g) ?? []

/** What the model says to the attempt that has lost its turn. */
export const lateReplyTo = (mark: string) => `re: ${mark} late.`

export function compose(seen: Observations, kind: Kind, workspace: Workspace) {
  const mark = `m${seen.messages.size + 1}`
  seen.messages.set(mark, { kind, workspace, edition: seen.edition })
  return { mark, text: `${kind} ${mark}` }
}

export function openLine(seen: Observations, name: string, way: Line['way']): Line {
  const line = { name, way, accepted: [], doubtful: [], replies: [] }
  seen.lines.push(line)
  return line
}

export function noteSighting(seen: Observations, workspace: Workspace, where: string, content: unknown) {
  const marks = [...new Set(marksIn(JSON.stringify(content)))]
  if (marks.length > 0) seen.sightings.push({ workspace, where, marks })
}

export function noObservations(): Observations {
  return {
    lines: [],
    messages: new Map(),
    edition: 1,
    prompts: [],
    acts: [],
    announcements: [],
    recurrences: [],
    stops: [],
    answeredLate: [],
    sightings: [],
    stuck: [],
    surprises: [],
  }
}
