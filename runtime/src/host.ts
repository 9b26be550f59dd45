import type {
  ActionOutcome,
  ActionStatus,
  AgentConfig,
  AskRule,
  Audience,
  CallQuestion,
  Checkpoint,
  ContextReport,
  Copy,
  EventData,
  EventType,
  Evidence,
  Flow,
  Frame,
  GivenCall,
  Mark,
  MemoryAudience,
  ModelCall,
  Pins,
  Policy,
  Principal,
  Route,
  TokenScale,
  ToolContext,
  ToolDefinition,
  ToolEffect,
  ToolFile,
  ToolInput,
  ToolResult,
  TranscriptEvent,
  TurnContext,
  TurnError,
  Usage,
} from '@turnkeep/contracts'
import { Data, type Effect } from 'effect'
import type { ModelError } from './models/model-error.ts'

/** The turn is no longer this process's: it was cancelled or taken over. Nothing was written. */
export class TurnLost extends Data.TaggedError('TurnLost') {}

/** A cap has been reached, and no call was made. */
export class OverBudget extends Data.TaggedError('OverBudget')<{ detail: string }> {}

/** What was read longer ago than this is read again before it goes into a prompt, as a memory may have been forgotten. */
export const MAX_READ_AGE_MS = 100

export interface TurnInfo {
  id: string
  workspaceId: string
  conversationId: string
  agentName: string
  agent: AgentConfig
  /** The agent's policy in the present config, which a reload may have changed. */
  policyNow(): Policy
  principal: Principal
  audience: Audience
  /** Who shares the conversation's memories and files. */
  scope: MemoryAudience
  route: Route
  /** In which the model is told the time. Without one it is UTC. */
  timezone?: string | undefined
  /** The id of the conversation's only expected sender. The prompt names every other sender. Empty if there are many. */
  owner: string
  /** A tool must fit a name or wildcard in each of these, as well as the agent's policy. */
  toolLists: readonly (readonly string[])[]
  /** If set, the turn makes this one tool call and asks no model. */
  call?: GivenCall | undefined
  /** The JSON Schema that the turn's reply must fit, as text. */
  outputSchema: string | null
  /** A `compact` turn only writes a checkpoint. */
  purpose: 'reply' | 'compact'
  /** How often the turn has been parked because its model was rate limited. */
  pauses: number
  /** Tools that the turn may no longer call, because one of them may have frozen or killed a node. */
  barredTools?: readonly string[] | null
  /** By `provider/model`, for the models that have reported a count. It takes in each call that is settled. */
  tokenScales: Readonly<Record<string, TokenScale>>
  /** By `provider/model`, the windows that providers have shown. It takes in each `learnWindow`. */
  windows: Readonly<Record<string, number>>
}

/** A message's `position` is where a turn took it in, and any other event's is its own `seq`. */
export type HistoryEvent = TranscriptEvent & { position: number }

/** What was recalled for a turn's input. Each list has the most relevant first. */
export interface Recalled {
  memories: { id: string; text: string }[]
  passages: Evidence[]
  /** A summary of each open work item. */
  work?: string[]
}

/** A request to a model that is about to be sent. */
export interface CallPlan extends Pick<ModelCall, 'purpose' | 'model'> {
  /** At three bytes to a token, as are the sizes in `report`. */
  inputTokens: number
  outputTokens: number
  /** What this model's last report in the conversation showed. */
  lastReport: TokenScale | undefined
  report: ContextReport
  frame: Frame
  /** The context that this request adds. It is stored with the turn's input. */
  context?: TurnContext | undefined
  evidence?: Evidence[] | undefined
}

/** What a call used. */
export interface CallUse {
  usage: Usage
  source: 'reported' | 'estimated'
  /** What the call's report shows about how its model counts. */
  tokenScale?: TokenScale | undefined
  /** Undefined if the call was cut off by its turn, or never made. */
  ending?: 'ok' | Pick<ModelError, 'code' | 'diagnosis' | 'liesWith'> | undefined
}

export interface Reservation {
  /** How many tokens the model is expected to count for each one at three bytes. */
  factor: number
  /** Set when a budget applies. The request must not ask for more. */
  maxOutputTokens: number | undefined
  /** Committed with the turn's next write, or else when the attempt ends. Until then the reservation stands. */
  settle(use: CallUse): void
}

export interface Progress {
  /** The turn's committed model calls. */
  steps: number
  /** How many of those were replies that violated the turn's output schema. The name is that of the stored column. */
  schemaViolations: number
  /** The events that the last checkpoint does not summarise, ordered by position. Callers must not change the list. */
  history: readonly HistoryEvent[]
  /** The memories and passages in that history that are forgotten, replaced or not for this agent: their ids, sorted. */
  withheld: string[]
  pins: Pins
  /** The tool calls of the turn's last step that have no result yet, in order. */
  actions: OpenAction[]
}

/** A call as the model made it. It becomes an action. */
export interface CallRequest {
  tool: string
  arguments: ToolInput
  /** With sensitive fields masked. */
  shown: ToolInput
  /** Ends the action at once, with this as its result. */
  refusal?: string
}

export interface OpenAction {
  id: string
  tool: string
  arguments: ToolInput
  status: ActionStatus
  /** How often the action has been started. */
  tries: number
  /** What the model had read when it made the call. */
  mark: Mark
}

export interface WantedConnection {
  name: string
  /** Those that its service has asked for. */
  scopes: string[] | undefined
}

/** A call that has passed grant, validation and policy. */
export interface Admission {
  /** What will run. An approval covers exactly these arguments. */
  input: ToolInput
  shown: ToolInput
  sensitive: readonly string[]
  effect: ToolEffect
  takesCallback: boolean
  flow: Flow
  ask: { terms: AskRule; why: string } | undefined
  connection?: WantedConnection
}

export type Permit = Pick<ToolContext, 'approver' | 'callbackUrl'>

/** How an action ended, with secrets masked, ready to be stored and shown. */
export interface Ending {
  status: ActionOutcome
  text: string
  files?: ToolFile[]
  /** The call was refused before this attempt started it. If an earlier attempt did start it, the outcome is unknown. */
  refused?: true
}

export type ActionState = 'ended' | 'waiting'

export type ModelStep = EventData<'model.response'>

/** Provisional text of one model call, for whoever is watching. */
export interface Draft {
  write(text: string): void
  end(): void
}

/**
 * All that a turn can reach of the world outside the runtime. Each write is fenced, and waits out an absent
 * database. It commits before it returns, unless it says otherwise.
 */
export interface TurnHost {
  readonly turn: TurnInfo
  /**
   * Takes in the messages that have joined the turn so far, and reads the turn's progress. That may be committed only
   * with the turn's next write, so the positions of the history's last events can still change.
   */
  takeInput(types: readonly EventType[]): Effect.Effect<Progress, TurnLost>
  /** Reads the history of the latest `takeInput` again, with its final positions. It takes nothing more in. */
  rereadHistory(): Effect.Effect<Pick<Progress, 'history' | 'withheld'>>
  /** Open work, and memory and knowledge that bear on `text`, that the turn's audience may see. It never fails a turn. */
  recall(text: string): Effect.Effect<Recalled>
  readArtifact(id: string): Effect.Effect<Uint8Array>
  /** Reserves a model call's cost in every budget that it counts against. */
  reserve(plan: CallPlan): Effect.Effect<Reservation, TurnLost | OverBudget>
  /**
   * Commits a checkpoint with the pins as they stand, and saves `facts` as memories where the agent may. `quoted` are
   * the copies before the checkpoint that later prompts still quote.
   */
  commitCheckpoint(
    checkpoint: Omit<Checkpoint, 'pins'>,
    facts: string[],
    quoted: Copy[],
  ): Effect.Effect<void, TurnLost>
  /** Commits a model call that is not the turn's last. The last one goes with the outcome. */
  commitStep(response: ModelStep, calls: CallRequest[]): Effect.Effect<void, TurnLost>

  /** The host's own tools that this turn is offered, given its history so far. They run through `transact`. */
  toolsFor(history: readonly HistoryEvent[]): readonly ToolDefinition[]
  /** Commits an action's start, unless it must wait for an approval or its principal has lost the right. */
  admit(actionId: string, admission: Admission): Effect.Effect<Permit | ActionState, TurnLost>
  /**
   * Records how a try ended. A step's last result may be committed only with the turn's next write. After the turn is
   * lost, a result still settles its own `unknown` action. A try that `hadNoEffect` is taken back, as if it had not started.
   */
  finish(
    actionId: string,
    ending: Ending | { callbackWithin: number } | { hadNoEffect: true },
  ): Effect.Effect<ActionState, TurnLost>
  /** For a call that cannot even be checked before someone has connected. Makes it wait for that, unless they have. */
  awaitConnection(
    actionId: string,
    connection: WantedConnection,
  ): Effect.Effect<ActionState | 'connected', TurnLost>
  /**
   * Puts a running call's question to the sender, and gives the answer if one comes. Undefined in a turn that nobody
   * attends. From `onAsked` on, the action waits, so the turn should park. `finish` then ends the action and wakes
   * the turn. `resultWithin` is how many milliseconds the call may take after the answer.
   */
  readonly askDuringCall?:
    | ((
        actionId: string,
        question: CallQuestion,
        resultWithin: number,
        onAsked: () => void,
      ) => Effect.Effect<string | undefined>)
    | undefined
  /** Admits one of the host's own tools, and commits its effect together with its result. */
  transact(
    action: Pick<OpenAction, 'id' | 'tool'>,
    admission: Admission,
    present: (result: ToolResult) => Ending,
  ): Effect.Effect<ActionState, TurnLost>
  /** Runs `work` to its end even if the turn is interrupted, which only aborts `cancel`. A stopping node waits for it. */
  shield<A>(work: (cancel: AbortSignal) => Effect.Effect<A, TurnLost>): Effect.Effect<A, TurnLost>

  /** Remembers, for the whole workspace, how many tokens a model holds. It is committed with the turn's next write. */
  learnWindow(model: string, tokens: number): void
  /** Tells the sender something that is no part of the reply. It may be committed only with the turn's next write. */
  notify(notice: EventData<'notice'>): Effect.Effect<void>
  /** Records, for operators, a failure that did not end the turn. */
  diagnose(diagnostic: EventData<'diagnostic'>): Effect.Effect<void, TurnLost>
  openDraft(step: number): Draft
}

export type TurnOutcome =
  /** `reply` is set only if it differs from the response's text. */
  | { status: 'completed'; response: ModelStep; reply?: string }
  /** Turnkeep's own reply, which is in no prompt. */
  | { status: 'completed'; reply: string }
  /** Its provider asked for a long pause, so the turn gives up its process for that long. */
  | { status: 'rateLimited'; ms: number }
  /** An action waits, so the turn gives up its process. */
  | { status: 'waiting' }
  /** `error` is for the sender and `diagnosis` for the operator. */
  | { status: 'failed'; error: TurnError; diagnosis: string }
