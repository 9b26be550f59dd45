/**
 * What a platform implements. Only `send` and `find` are required, and each further method adds one ability.
 * Access, routing, order, retries and receipts are the gateway's job.
 */
import type { Approval } from './action.ts'
import type { ToolFile } from './tool.ts'

export const postKinds = [
  'reply',
  'failure',
  'question',
  'notice',
  'approval',
  'connection',
  'alert',
] as const

/** One part of a delivery: one message on the platform. */
export interface Post {
  /** The same on every try of this part. Store it with the message, so that `find` can look for it. */
  key: string
  /** Where it goes. For a surface that receives messages, `parseAddress` reads it. */
  address: string | undefined
  /** A part that `split` made. Empty for a file. */
  text: string
  /** A `connection` goes to one person's DM, and its text has a secret link. Log none of it, and show no preview. */
  kind: (typeof postKinds)[number]
  /** From 1 to `parts`. */
  part: number
  parts: number
  /** The text is provisional: later edits grow or replace it, and the last one has no `draft`. */
  draft?: true
  file?: ToolFile
  /** The approval's current state. Show it in place of `text`, with buttons while it is pending. */
  approval?: Approval
  /** `agent`, `conversationId` and `turnId` are null for a post that no turn wrote, such as an alert. */
  agent: string | null
  conversationId: string | null
  turnId: string | null
  /** The platform's id for the person whom the post answers. */
  recipient?: string
  /** The post was never tried before this time, so `find` need look no further back. */
  createdAt: Date
}

export interface PostReceipt {
  /** The platform's own id for the message. */
  id: string
}

/** A channel or DM by the platform's id, or a thread in one. */
export interface Place {
  channel: string
  thread?: string | undefined
}

export interface Sender {
  id: string
  name?: string | undefined
}

/** What a platform knows of a user. */
export interface UserProfile {
  name?: string
  /** An IANA name, such as America/Denver. Anything else is ignored. */
  timezone?: string
  groups: string[]
}

/** Who did something, and where. */
export interface SurfaceEvent extends Place {
  /** The Slack team or Discord server. */
  account?: string | undefined
  /** The channel is between the sender and the agent alone. */
  isDirect: boolean
  /** Not everyone in the channel can read this thread, so the thread is its own audience. */
  isPrivateThread?: boolean | undefined
  sender: Sender
}

export interface IncomingFile {
  name: string
  mediaType?: string | undefined
  bytes?: number | undefined
  /** Called only for a message that is admitted. The gateway reads the body, within its limits. */
  fetch(signal: AbortSignal): Promise<Response>
}

/** Another message or a page, which a message shows besides its sender's own words. */
export interface SurfaceQuote {
  kind: 'reply' | 'forward' | 'preview'
  /** It is shown inside the quote before it, as when the message replied to is itself a forward. */
  nested?: true | undefined
  /** The platform's id for the quoted message. */
  id?: string | undefined
  /** Left out where the platform does not say. */
  sender?: Sender | undefined
  bot?: 'self' | 'other' | undefined
  /** Its sender belongs to another organisation. */
  isGuest?: boolean | undefined
  text: string
  files?: IncomingFile[] | undefined
  /** Why its text is missing, in a sentence of the surface's own. */
  note?: string | undefined
}

export interface SurfaceMessage extends SurfaceEvent {
  /** Unique in its channel. A thread that starts from this message has the same id. */
  id: string
  /** Markdown or plain text, without the mention that addresses the agent. */
  text: string
  mentionsAgent: boolean
  /** A bot's message is never answered, and can only be a thread's context. */
  bot?: 'self' | 'other' | undefined
  /** Its sender belongs to another organisation. Where the message is quoted, it is outside text. */
  isGuest?: boolean | undefined
  files?: IncomingFile[] | undefined
  quotes?: SurfaceQuote[] | undefined
  /** By the platform's clock. */
  at: Date
  /** When its sender last edited it. A preview that the platform adds is no edit. */
  editedAt?: Date | undefined
}

export type DeletedMessage = Pick<SurfaceMessage, 'id' | 'channel' | 'isDirect'>

export interface HistoryQuery extends Place {
  /** Only messages after the one with this id or, without it, after `since`. */
  after?: string | undefined
  since?: Date | undefined
  /** Only messages before the one with this id. */
  before?: string | undefined
  /** If there are more messages than this, return the newest. */
  limit: number
}

export interface Surface {
  /** Turns Markdown into parts that each fit one message. Without it, a text is one part. */
  split?(text: string): string[]
  /** In place of `split`: the gateway makes the parts as for this platform, off the main thread if that takes long. */
  dialect?: 'slack' | 'discord'
  /** After any error but a `SurfaceRefusal` the post may exist, so `find` is called before the next try. */
  send(post: Post, signal: AbortSignal): Promise<PostReceipt>
  /** Undefined if the post does not exist, or if sending it again does no harm. Throw if that is not known. */
  find(post: Post, signal: AbortSignal): Promise<PostReceipt | undefined>
  /** Replaces a message's content, and may be repeated. With `remove`, it lets replies grow in place. */
  edit?(id: string, post: Post, signal: AbortSignal): Promise<void>
  /** Succeeds also if the message is gone. */
  remove?(id: string, post: Post, signal: AbortSignal): Promise<void>
  /** Shows that the message `id` is being worked on. Called every 8 s, and once at the end with `isWorking` false. */
  showWork?(id: string, address: string, isWorking: boolean, signal: AbortSignal): Promise<void>
  /** Whether `send` takes a post with a `file`. */
  takesFiles?: boolean

  /** Runs on one gateway at a time, until `signal` aborts. After a rejection it is called again, with back-off. */
  listen?(signal: AbortSignal): Promise<void>
  /** Answers requests below `/surfaces/NAME/`, on every gateway. It must verify them itself. */
  handle?(request: Request): Promise<Response>
  /** Does what an event from `acceptEvent` asks for. It may be called again for the same event, on any gateway. */
  processEvent?(event: unknown): Promise<void>
  /** A place's messages, oldest first. For a thread, the first is the message that the thread started from. */
  history?(query: HistoryQuery, signal: AbortSignal): Promise<SurfaceMessage[]>
  /**
   * Places that may have messages from after `since`. This lets catching up reach places that the gateway has not seen
   * yet.
   */
  activePlaces?(since: Date, signal: AbortSignal): Promise<(Place & { isDirect: boolean })[]>
  /** The ids of a channel's threads that have messages from after `since`, where `activePlaces` cannot name them. */
  activeThreads?(channel: string, since: Date, signal: AbortSignal): Promise<string[]>
  /** Catching up in the background makes at most this many calls of the three methods above in a minute. */
  catchUpCallsPerMinute?: number
  /** A user's name, and which of `groups` they are in. Throw if the groups are not known. */
  lookUp?(user: string, groups: string[], signal: AbortSignal): Promise<UserProfile>
  /** `lookUp` gives time zones, so it is asked about every sender, and must answer quickly. */
  hasTimezones?: boolean
  /** The users in a group, for approvals that go to its members' DMs. */
  members?(group: string, signal: AbortSignal): Promise<string[]>
  close?(): Promise<void> | void
}

export type SurfaceStatus = 'starting' | 'ok' | 'degraded' | 'down'

/** A press of one of an approval's buttons. */
export type Press = SurfaceEvent & { approvalId: string; decision: 'approve' | 'always' | 'deny' }

/** The gateway, as a surface sees it. */
export interface SurfaceContext<Options = Record<string, unknown>> {
  /** The surface's key under `surfaces` in the config. */
  name: string
  options: Options
  /** The ids of the groups that the config names. */
  groups: readonly string[]
  /** A command with an `argument` may be followed by one word that matches its pattern. */
  commands: readonly {
    name: string
    summary: string
    argument?: { pattern: RegExp; description: string } | undefined
  }[]
  /**
   * Hand over every message, in order, repeats too. Acknowledge it to the platform only once this resolves.
   * After a rejection the gateway catches up by itself.
   */
  receive(message: SurfaceMessage): Promise<void>
  /**
   * Hand over the whole message as it now is, after an edit or a new preview. It replaces a message that still waits,
   * and is taken as a new one if an edit first addresses it to the agent.
   */
  receiveChange(message: SurfaceMessage): Promise<void>
  /** A message that still waits is withdrawn, and one that has yet to arrive is never taken. */
  receiveDeletion(message: DeletedMessage): Promise<void>
  /**
   * For a platform that wants a quick acknowledgement. Calls `processEvent`, and resolves when that has finished or,
   * after a second, when the event is stored for another try. `event` is JSON, and `sender` is whose words it has.
   */
  acceptEvent(event: unknown, sender?: string): Promise<void>
  /** Runs one of `commands`, once for each `id`. Returns the answer, which only the sender should be shown. */
  command(
    command: SurfaceEvent & { id: string; name: string; argument?: string | undefined },
  ): Promise<string>
  /**
   * Handles a press of an approval's button. If the press decided nothing, returns the reason to show to its sender.
   */
  decide(press: Press): Promise<string | undefined>
  /** Call it from `listen` after each connection that may have missed messages. `history` then fetches them. */
  catchUp(): void
  /** Call this from `listen`. For any status but `ok`, say what is wrong and how to mend it. */
  report(status: SurfaceStatus, detail?: string): void
  /** One JSON value that outlives the process. Only the gateway that listens can write it. */
  state: { read(): Promise<unknown>; write(value: unknown): Promise<void> }
  /** Whether the message `id` is already recorded as a delivered post. For a `find` that can only match by content. */
  hasReceipt(id: string): Promise<boolean>
  warn(message: string): void
  /**
   * Set only if the process has a proxy, which `fetch` follows by itself and a WebSocket does not. It gives a connected
   * `net.Socket` to the URL's host, with TLS for `wss:` and `https:`.
   */
  openSocket?: ((url: string) => Promise<unknown>) | undefined
}

/**
 * What a surface's module exports. Each gateway calls it as it starts, and after a change of its settings.
 * It should not wait for the network.
 */
export type OpenSurface<Options = Record<string, unknown>> = (
  context: SurfaceContext<Options>,
) => Surface | Promise<Surface>

/** The platform certainly did not take the post. Without `retryAfterMs` it never will. */
export class SurfaceRefusal extends Error {
  override readonly name = 'SurfaceRefusal'
  readonly retryAfterMs: number | undefined

  constructor(message: string, { retryAfterMs }: { retryAfterMs?: number } = {}) {
    super(message)
    this.retryAfterMs = retryAfterMs
  }
}

/** `CHANNEL`, `CHANNEL/THREAD`, or `@USER` for that user's DM. */
export function parseAddress(address: string): Place | { user: string } {
  if (address.startsWith('@')) return { user: address.slice(1) }
  const cut = address.indexOf('/')
  return cut < 0 ? { channel: address } : { channel: address.slice(0, cut), thread: address.slice(cut + 1) }
}

export function addressOf({ channel, thread }: Place): string {
  return thread ? `${channel}/${thread}` : channel
}
