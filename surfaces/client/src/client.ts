import { type OperationName, type Output, operationNames, type Params } from '@turnkeep/contracts'
import { call } from './call.ts'
import { type ChangesUpdate, changes } from './changes.ts'
import { type FollowUpdate, follow } from './follow.ts'
import type { Need } from './outcome.ts'
import { type Outcome, outcome } from './outcome.ts'
import { type Session, sessionOf } from './session.ts'
import { type CallOptions, type ClientOptions, settingsOf, withOptions } from './settings.ts'

type Method<N extends OperationName> =
  Record<string, never> extends Params<N>
    ? (params?: Params<N>, options?: CallOptions) => Promise<Output<N>>
    : (params: Params<N>, options?: CallOptions) => Promise<Output<N>>

type GroupOf<N> = N extends `${infer Group}.${string}` ? Group : never

/** Each API operation is a method: `turns.get` is `client.turns.get`. */
export type Methods = {
  [Group in GroupOf<OperationName>]: {
    [N in OperationName as N extends `${Group}.${infer Verb}` ? Verb : never]: Method<N>
  }
}

export interface FollowOptions extends CallOptions {
  /** The sequence number of the last event that you have. The default is 0, for the whole transcript. */
  after?: number
}

export interface ChangesOptions extends CallOptions {
  /** Limits the changes to one workspace. The server's own token otherwise gets those of every workspace. */
  workspace?: string
}

export interface OutcomeOptions extends CallOptions {
  /**
   * Called once for each approval, question or request to connect. Return true to keep waiting. Otherwise `outcome` returns at that
   * point.
   */
  keepWaiting?: (need: Need) => boolean | Promise<boolean>
}

export interface Client extends Methods {
  /**
   * Yields the snapshot, then each event past `after` once and in order, with drafts between them. It reconnects for
   * as long as it is read, and throws when reconnecting cannot help, such as after the token is revoked.
   */
  follow(conversationId: string, options?: FollowOptions): AsyncGenerator<FollowUpdate, void>
  /** Yields the topics whose lists have changed. Like `follow`, it reconnects for as long as it is read. */
  changes(options?: ChangesOptions): AsyncGenerator<ChangesUpdate, void>
  /**
   * Waits until the turn has ended or needs a person. If the turn was merged into another, it returns that other
   * turn.
   */
  outcome(turnId: string, options?: OutcomeOptions): Promise<Outcome>
  session: Session
}

export function createClient(clientOptions: ClientOptions): Client {
  const settings = settingsOf(clientOptions)
  const groups: Record<string, Record<string, unknown>> = {}
  for (const name of operationNames) {
    const dot = name.indexOf('.')
    const method = (params?: Params<typeof name>, options?: CallOptions): Promise<unknown> =>
      call(withOptions(settings, options), name, params)
    groups[name.slice(0, dot)] = { ...groups[name.slice(0, dot)], [name.slice(dot + 1)]: method }
  }
  return {
    // The loop above builds at run time what `Methods` describes as a type.
    ...(groups as Methods),
    follow: (id, options) => follow(withOptions(settings, options), id, options?.after ?? 0),
    changes: (options) => changes(withOptions(settings, options), options?.workspace),
    outcome: (id, options) => outcome(withOptions(settings, options), id, options?.keepWaiting),
    session: sessionOf(settings),
  }
}
