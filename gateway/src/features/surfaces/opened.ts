import type { Surface, SurfaceConfig } from '@turnkeep/contracts'
import type { SurfaceRef } from '@turnkeep/db'

/** A surface of the config, with what the gateway knows about it. */
export interface OpenedSurface {
  name: string
  ref: SurfaceRef
  settings: SurfaceConfig
  /** Answers where no route says otherwise. */
  agent: string
  /** Of its people. */
  issuer: string
  /** Those that the config names, anywhere. */
  groups: string[]
  surface: Surface
  /** Whether this gateway is the one that listens. */
  isListening(): boolean
}
