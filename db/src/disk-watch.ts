/**
 * Knows whether the database's disk is full: from the first write that fails for lack of space until a trial write
 * succeeds. Other statements prove nothing, since on PostgreSQL those that fit into existing files go on working.
 */
import type { Engine } from './engine.ts'

const TRIAL_INTERVAL_MS = 2000

export interface DiskWatch {
  isFull(): boolean
  stop(): void
}

/** `onChange` is called once when the disk has become full, and once when it has space again. */
export function watchDisk(engine: Engine, onChange: (isFull: boolean) => void): DiskWatch {
  let isFull = false
  let isStopped = false

  async function tryAgain(): Promise<void> {
    if (isStopped) return
    try {
      await engine.checkSpace()
    } catch {
      return tryLater()
    }
    isFull = false
    onChange(false)
  }
  const tryLater = (): void => void setTimeout(tryAgain, TRIAL_INTERVAL_MS).unref()

  engine.onDiskFull(() => {
    if (isFull) return
    isFull = true
    onChange(true)
    tryLater()
  })
  return {
    isFull: () => isFull,
    stop() {
      isStopped = true
    },
  }
}
