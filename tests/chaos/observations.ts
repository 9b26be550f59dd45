/** All that the checker may know: what clients, the model server, the tool server and the chat platform saw. */

/** `pay` is unsafe, `refund` and `decline` also need an approval, and `delegate` has a child pay. */
export type Kind = 'chat' | 'pay' | 'refund' | 'decline' | 'delegate'

export interface SeenEvent {
  seq: number
  type: string
  text?: string
}

/** An API conversation, a DM on the chat platform, or a schedule's target. */
export interface Line {
  name: string
  /** The marks of its messages, in the order in which they were acknowledged. */
  accepted: string[]
  /** Sent with no answer and not sent again, so each may be answered or not. */
  doubtful: string[]
  /** The final texts that its client got. */
  replies: string[]
  /** What its subscriber was sent over all its connections, and what a read at the end gave. */
  followed?: SeenEvent[]
  transcript?: SeenEvent[]
}

export interface Observations {
  lines: Line[]
  kinds: Map<string, Kind>
  /** For each model call, the marks of the messages in its prompt. */
  prompts: string[][]
  /** Requests to the tool server, and approvals as they were about to be sent, in one order. */
  acts: { what: 'approved' | 'pay' | 'refund'; mark: string }[]
  /** What was still under way when the run gave up waiting. */
  stuck: string[]
  /** Answers that a client should never get, and nodes that ended by themselves. */
  surprises: string[]
}

export const marksIn = (text: string): string[] => text.match(/\bm\d+\b/g) ?? []

export function noObservations(): Observations {
  return { lines: [], kinds: new Map(), prompts: [], acts: [], stuck: [], surprises: [] }
}
