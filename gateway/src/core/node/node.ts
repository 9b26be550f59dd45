import type { Config } from '@turnkeep/contracts'
import type { Restraints } from '@turnkeep/db'
import { Context, type Latch } from 'effect'

export type NodeRole = 'gateway' | 'runtime' | 'all'

/** This process, as one node among any number. */
export class Self extends Context.Service<
  Self,
  {
    readonly id: string
    readonly role: NodeRole
    readonly version: string
    /** A reload replaces it, so read it where it is needed and do not keep it. */
    readonly config: Config
    /** The server's own admin token. */
    readonly token: string
    /** What no model, event or log may hold. A reload adds to this very list. */
    readonly secrets: readonly string[]
    /** Kept current by the node's heartbeat. */
    readonly restraints: Readonly<Restraints>
    /** Opens when the node begins to stop. */
    readonly stopping: Latch.Latch
  }
>()('turnkeep/Self') {}
