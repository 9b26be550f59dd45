const REDRAW_MS = 100
const LOG_MS = 5000

export const counted = (count: number): string => count.toLocaleString('en')

export interface ProgressLine {
  show(step: string, progress: { rows: number; total: number }): void
  clear(): void
}

/** On standard error: one line that a terminal redraws, or for a log a new line now and then. */
export function progressLine(): ProgressLine {
  const { stderr } = process
  let last = { step: '', at: 0 }
  const clear = (): void => void (stderr.isTTY && stderr.write('\r\x1b[K'))
  return {
    clear,
    show(step, { rows, total }) {
      const at = performance.now()
      if (step === last.step && rows < total && at - last.at < (stderr.isTTY ? REDRAW_MS : LOG_MS)) return
      last = { step, at }
      clear()
      const text = `${step}: ${Math.floor((100 * rows) / total)}% (${counted(rows)} of ${counted(total)} rows)`
      stderr.write(stderr.isTTY ? text : `${text}\n`)
    },
  }
}
