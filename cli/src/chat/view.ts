/** Writes a chat's lines to a terminal or a pipe. */
import { formatLine, type Line, label } from '../terminal/events.ts'
import { printable, styled } from '../terminal/text.ts'

export interface View {
  line(line: Line): void
  /** Shows all of the draft so far. A `line` whose text continues the draft completes it. */
  draft(speaker: string, text: string): void
  /** Marks the last draft as discarded. It is not erased, as a terminal cannot take back what has scrolled away. */
  discard(): void
  /** Shows a status line, which the next write replaces. */
  status(text: string): void
}

/** For pipes: whole replies on standard output, and notes on standard error. */
export function plainView(): View {
  return {
    line(line) {
      if ('note' in line) console.error(printable(line.note))
      else process.stdout.write(printable(line.text).replace(/\n?$/, '\n'))
    },
    draft() {},
    discard() {},
    status() {},
  }
}

export function streamingView(): View {
  /** What the next write must start with. */
  let pending = ''
  let afterTight = false
  function write(text: string, tight = false): void {
    process.stdout.write(pending + (afterTight && !tight ? '\n' : '') + text)
    pending = ''
    afterTight = tight
  }
  let open: { speaker: string; text: string } | undefined

  function close(suffix = ''): void {
    if (open) write(open.text.endsWith('\n') && !suffix ? '\n' : `${suffix}\n\n`)
    open = undefined
  }

  function draft(speaker: string, all: string): void {
    // Half of a surrogate pair waits for its other half.
    const text = all.replace(/[\ud800-\udbff]$/, '').trimStart()
    if (open?.speaker !== speaker || !text.startsWith(open.text)) {
      close()
      write(label(speaker))
    }
    write(printable(text.slice(open?.text.length)))
    open = { speaker, text }
  }

  return {
    draft,
    discard: () => close(' [discarded]'),
    status(text) {
      close()
      const wasAfterTight = afterTight
      write(styled('dim', printable(text).slice(0, Math.max(1, (process.stdout.columns || 80) - 1))), true)
      pending = '\r\x1b[K'
      afterTight = wasAfterTight
    },
    line(line) {
      if ('note' in line) {
        close()
        write(formatLine(line), line.tight)
        return
      }
      const isShown = open?.speaker === line.speaker && open.text.trim() === line.text.trim()
      if (!isShown) draft(line.speaker, line.text)
      close()
    },
  }
}
