import type { DeliveryTarget } from '../outbox/targets.ts'

/** A surface of the config, with what the gateway knows about it. */
export interface OpenedSurface extends DeliveryTarget {
  /** The agent that answers where no route names another. */
  agent: string
  /** The issuer of the people who write there. */
  issuer: string
  /** The platform's groups that the config names anywhere. */
  groups: string[]
}
