import type { PairingStatus, Principal, SurfaceHealth } from '@turnkeep/contracts'
import type { Generated } from 'kysely'

export interface SurfaceRef {
  workspaceId: string
  surface: string
}

export interface SurfaceTables {
  listeners: SurfaceRef &
    Pick<SurfaceHealth, 'status' | 'detail'> & {
      nodeId: string | null
      state: Generated<unknown>
      /** When the listener was last known to have missed no message. */
      inStepAt: Generated<Date>
      createdAt: Generated<Date>
    }
  /** Channels, threads and DMs. `thread` is empty for a channel or DM itself. */
  places: SurfaceRef & {
    channel: string
    thread: string
    isDirect: boolean
    cursor: string | null
    latest: string
    latestAt: Date
    firstAt: Date
    updatedAt: Generated<Date>
  }
  /** The messages that were seen, so that a repeat is dropped. */
  heard: SurfaceRef & { channel: string; messageId: string; createdAt: Generated<Date> }
  pairings: SurfaceRef & {
    id: Generated<string>
    subject: string
    name: string | null
    address: string
    code: string
    status: Generated<PairingStatus>
    decidedBy: Principal | null
    createdAt: Generated<Date>
    expiresAt: Date
  }
}
