/** What every part of a node can ask about the node itself. Each piece of state here has one writer. */
import type { Config } from '@turnkeep/contracts'
import type { Restrictions } from '@turnkeep/db'
import type { Latch } from 'effect'
import { Context } from 'effect'
import type { Sealer } from '../../access/sealing.ts'
import type { StoreServices } from '../database/store.ts'

export type NodeRole = 'gateway' | 'runtime' | 'all'

/** This process, as one node among any number. It never changes. */
export class NodeInfo extends Context.Service<
  NodeInfo,
  {
    readonly id: string
    readonly role: NodeRole
    readonly version: string
    /** The server's own admin token. */
    readonly token: string
    /** Undefined if the node has no secret key. */
    readonly sealer: Sealer | undefined
  }
>()('turnkeep/NodeInfo') {}

/** The config that is in force. Only a reload changes it (`reloads.ts`), so read it where it is needed and do not keep it. */
export class ActiveConfig extends Context.Service<
  ActiveConfig,
  {
    readonly config: Config
    /** What no model, event or log may hold. A reload adds to this same list. */
    readonly secrets: readonly string[]
  }
>()('turnkeep/ActiveConfig') {}

/** Whether the node may take work. */
export class NodeStatus extends Context.Service<
  NodeStatus,
  {
    /** What the database forbids the node, as of its last heartbeat (`restrictions.ts`). */
    restrictions: Readonly<Restrictions>
    /** Opens when the node begins to stop. */
    readonly stopping: Latch.Latch
  }
>()('turnkeep/NodeStatus') {}

/** The services that exist on every node, before any feature starts. */
export type NodeServices = StoreServices | NodeInfo | ActiveConfig | NodeStatus
