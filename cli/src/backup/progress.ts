const REDRAW_INTERVAL_MS = 100
const LOG_INTERVAL_MS = 5000

export const formatCount = (count: number): string => count.toLocaleString('en')

export interface ProgressLine {
  show(step: string, progress: { rows: number; total: number }): void
  clear(): void
}

/** Writes to standard error. On a terminal it redraws one line, and otherwise it adds a line every few seconds. */
export function progressLine(): ProgressLine {
  const { stderr } = process
  let last = { step: '', at: 0 }
  const clear = (): void => void (stderr.isTTY && stderr.write('\r\x1b[K'))
  return {
    clear,
    show(step, { rows, total }) {
      const at = performance.now()
      if (
        step === last.step &&
        rows < total &&
        at - last.at < (stderr.isTTY ? REDRAW_INTERVAL_MS : LOG_INTERVAL_MS)
      )
        return
      last = { step, at }
      clear()
      const text = `${step}: ${Math.floor((100 * rows) / total)}% (${formatCount(rows)} of ${formatCount(total)} rows)`
      stderr.write(stderr.isTTY ? text : `${text}\n`)
    },
  }
}
