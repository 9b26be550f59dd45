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
    /** When a bot last posted in the thread. Such a post is read with the next message to the agent. */
    botPostAt: Date | null
    updatedAt: Generated<Date>
  }
  /** The messages that were seen, so that a repeat is dropped. */
  heard: SurfaceRef & {
    channel: string
    messageId: string
    /** Where the message's latest version is stored, if it was accepted. */
    conversationId: string | null
    seq: number | null
    editedAt: Date | null
    /** As last edited, the message is not for an agent. */
    isUnaddressed: Generated<boolean>
    createdAt: Generated<Date>
  }
  slowEvents: SurfaceRef & {
    id: string
    /** The platform's id for the person whose words the event has. */
    sender: string | null
    event: unknown
    /** When it arrived, in milliseconds by its gateway's clock. */
    position: number
    nodeId: string
    dueAt: Date
    createdAt: Generated<Date>
  }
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
