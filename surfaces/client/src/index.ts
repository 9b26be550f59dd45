export type {
  Conversation,
  OperationName,
  Output,
  Params,
  Receipt,
  Snapshot,
  TranscriptEvent,
  Turn,
} from '@turnkeep/contracts'
export { type Client, createClient, type FollowOptions } from './client.ts'
export { type ErrorCode, TurnkeepError } from './errors.ts'
export type { Update } from './follow.ts'
export type { CallOptions, ClientOptions } from './settings.ts'
