import { type OperationName, type Output, operationNames, type Params } from '@turnkeep/contracts'
import { call } from './call.ts'
import { type ChangesUpdate, changes } from './changes.ts'
import { type FollowUpdate, follow } from './follow.ts'
import type { Need } from './needs.ts'
import { type Outcome, outcome } from './outcome.ts'
import { type Session, sessionOf } from './session.ts'
import { type CallOptions, type ClientOptions, settingsOf, withOptions } from './settings.ts'

type Method<N extends OperationName> =
  Record<string, never> extends Params<N>
    ? (params?: Params<N>, options?: CallOptions) => Promise<Output<N>>
    : (params: Params<N>, options?: CallOptions) => Promise<Output<N>>

type GroupOf<N> = N extends `${infer Group}.${string}` ? Group : never

/** The row `turns.get` is the method `client.turns.get`. */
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
  /** For the server's own token, which otherwise hears of every workspace. */
  workspace?: string
}

export interface OutcomeOptions extends CallOptions {
  /** Called once for each approval or question. Return true to wait on; without it, `outcome` returns there. */
  keepWaiting?: (need: Need) => boolean | Promise<boolean>
}

export interface Client extends Methods {
  /**
   * The snapshot, then each event past `after` once and in order, with drafts between them. It reconnects
   * for as long as it is read, and throws when that cannot help, as after the token is revoked.
   */
  follow(conversationId: string, options?: FollowOptions): AsyncGenerator<FollowUpdate, void>
  /** Which lists to read again. Like `follow`, it reconnects for as long as it is read. */
  changes(options?: ChangesOptions): AsyncGenerator<ChangesUpdate, void>
  /** The turn, or the one that took its input in, once it has ended or needs a person. */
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
    // The loop does to the table's names what `Methods` does to their types.
    ...(groups as Methods),
    follow: (id, options) => follow(withOptions(settings, options), id, options?.after ?? 0),
    changes: (options) => changes(withOptions(settings, options), options?.workspace),
    outcome: (id, options) => outcome(withOptions(settings, options), id, options?.keepWaiting),
    session: sessionOf(settings),
  }
}
