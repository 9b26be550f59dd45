export type {
  Approval,
  Connection,
  Conversation,
  OperationName,
  Output,
  Params,
  Receipt,
  Snapshot,
  Topic,
  TranscriptEvent,
  Turn,
} from '@turnkeep/contracts'
export type { ChangesUpdate } from './changes.ts'
export {
  type ChangesOptions,
  type Client,
  createClient,
  type FollowOptions,
  type OutcomeOptions,
} from './client.ts'
export { type ErrorCode, TurnkeepError } from './errors.ts'
export type { FollowUpdate } from './follow.ts'
export type { ConnectionRequest, Need, Outcome, Question } from './outcome.ts'
export type { CallOptions, ClientOptions } from './settings.ts'
