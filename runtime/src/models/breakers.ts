/**
 * Circuit breakers remember which models are down, so that turns go straight to a fallback. Each process has its own.
 */
import { Context, Layer } from 'effect'

const FAILURES_TO_OPEN = 3
const OPEN_MS = 30_000

export interface CircuitBreakers {
  /** Once a model's pause is over, this returns false once, so that one call finds out whether the model is back. */
  shouldSkip(model: string): boolean
  succeeded(model: string): void
  /** `pauseMs` is how long the provider asked callers to wait, if it did. */
  failed(model: string, pauseMs?: number): void
}

export function createBreakers(now: () => number = () => performance.now()): CircuitBreakers {
  const states = new Map<string, { failures: number; openUntil: number | undefined }>()
  return {
    shouldSkip(model) {
      const state = states.get(model)
      if (state?.openUntil === undefined) return false
      if (now() < state.openUntil) return true
      state.openUntil = now() + OPEN_MS
      return false
    },
    succeeded: (model) => void states.delete(model),
    failed(model, pauseMs) {
      const failures = (states.get(model)?.failures ?? 0) + 1
      const pause = pauseMs ?? (failures >= FAILURES_TO_OPEN ? OPEN_MS : undefined)
      states.set(model, { failures, openUntil: pause === undefined ? undefined : now() + pause })
    },
  }
}

export class Breakers extends Context.Service<Breakers, CircuitBreakers>()('turnkeep/Breakers') {
  static readonly layer: Layer.Layer<Breakers> = Layer.sync(Breakers, () => createBreakers())
}
