import type {
  AgentConfig,
  Audience,
  EventData,
  EventType,
  ModelResponse,
  Principal,
  Route,
  TranscriptEvent,
  TurnError,
} from '@turnkeep/contracts'
import { Data, type Effect } from 'effect'

/** The turn is no longer this process's: it was cancelled or taken over. Nothing was written. */
export class TurnLost extends Data.TaggedError('TurnLost') {}

export interface TurnInfo {
  id: string
  workspaceId: string
  conversationId: string
  agentName: string
  agent: AgentConfig
  principal: Principal
  audience: Audience
  route: Route
}

/** Which events of the conversation's tail to read. The turn's own are read whatever their size. */
export interface HistoryQuery {
  types: readonly EventType[]
  events: number
  bytes: number
}

export interface Progress {
  /** The turn's committed model calls. */
  steps: number
  /** In the order in which turns took messages in and answered them. */
  history: TranscriptEvent[]
}

export type ModelStep = ModelResponse & { step: number }

/** Provisional text of one model call, for whoever is watching. */
export interface Draft {
  write(text: string): void
  end(): void
}

/**
 * All that a turn can reach of the world outside the runtime. Each write is fenced, commits before it
 * returns, and waits out an absent database.
 */
export interface TurnHost {
  readonly turn: TurnInfo
  /** Takes in the messages that are the turn's by now, and reads where it stands. */
  takeInput(query: HistoryQuery): Effect.Effect<Progress, TurnLost>
  /** Commits a model call that is not the turn's last. The last one goes with the outcome. */
  commitStep(response: ModelStep): Effect.Effect<void, TurnLost>
  /** Tells the operator of a failure that the turn has outlived. */
  diagnose(diagnostic: EventData<'diagnostic'>): Effect.Effect<void, TurnLost>
  openDraft(step: number): Draft
}

export type TurnOutcome =
  | { status: 'completed'; response: ModelStep }
  /** `error` is for the sender and `diagnosis` for the operator. */
  | { status: 'failed'; error: TurnError; diagnosis: string }
