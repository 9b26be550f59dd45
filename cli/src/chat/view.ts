/** Where a chat's lines go. */
import { formatLine, type Line, label } from '../terminal/events.ts'
import { printable } from '../terminal/text.ts'

export interface View {
  line(line: Line): void
  /** All the provisional text so far. A `line` that goes on from it completes it. */
  draft(speaker: string, text: string): void
  /** Says that the last draft is void. A terminal cannot take back what has scrolled away. */
  discard(): void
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
  }
}

export function streamingView(): View {
  const write = (text: string): unknown => process.stdout.write(text)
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
    line(line) {
      if ('note' in line) {
        close()
        write(formatLine(line))
        return
      }
      const isShown = open?.speaker === line.speaker && open.text.trim() === line.text.trim()
      if (!isShown) draft(line.speaker, line.text)
      close()
    },
  }
}
