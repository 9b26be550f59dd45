/** Renders only the rows in view. It stays at the end until the reader scrolls up. */
import { ArrowDown } from 'lucide-react'
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react'
import { Virtualizer } from 'virtua'
import { t } from '../text/index.ts'
import { Button, IconButton } from '../ui/button.tsx'
import { Scroller } from '../ui/page.tsx'
import { toastError } from '../ui/toast.tsx'
import type { ShownRow } from './row.tsx'
import type { Transcript } from './transcript.ts'

export const COLUMN = 'mx-auto w-full max-w-3xl px-4'

const NEAR_END = 40
const NEAR_START = 600
/** The room above the first row, which `h-12` gives. */
const HEAD = 48

export interface ScrollProps {
  transcript: Transcript
  rows: ShownRow[]
  children: (row: ShownRow) => ReactNode
}

export function Scroll({ transcript, rows, children }: ScrollProps): ReactNode {
  const [frame, content] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)]
  const position = useRef({ top: 0, isAtEnd: true })
  const [isAway, setAway] = useState(false)
  const [reading, setReading] = useState<AbortController>()
  useEffect(() => () => reading?.abort(), [reading])

  const firstSeq = transcript.events[0]?.seq
  const shownFirstSeq = useRef(firstSeq)
  useLayoutEffect(() => {
    shownFirstSeq.current = firstSeq
  })

  function toEnd(): void {
    position.current.isAtEnd = true
    setAway(false)
    frame.current?.scrollTo({ top: frame.current.scrollHeight })
  }

  const sentKey = rows.findLast(({ kind }) => kind === 'outgoing')?.key
  useLayoutEffect(() => void (sentKey && toEnd()), [sentKey])

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => position.current.isAtEnd && toEnd())
    for (const element of [frame.current, content.current]) if (element) observer.observe(element)
    toEnd()
    return () => observer.disconnect()
  }, [])

  function readEarlier(): void {
    if (reading || transcript.earlier === null) return
    const stop = new AbortController()
    setReading(stop)
    transcript
      .readEarlier(stop.signal)
      .catch((error) => stop.signal.aborted || toastError(error))
      .finally(() => setReading(undefined))
  }

  function onScroll({ scrollTop: top, scrollHeight, clientHeight }: HTMLElement): void {
    // Rows that grow also move the end away, so only a move upwards counts as the reader's.
    const wentUp = top < position.current.top
    const isAtEnd = scrollHeight - clientHeight - top < NEAR_END || (position.current.isAtEnd && !wentUp)
    position.current = { top, isAtEnd }
    setAway(!isAtEnd)
    if (wentUp && !isAtEnd && top < NEAR_START) readEarlier()
  }

  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      <Scroller
        ref={frame}
        label={t.chat.transcript}
        className="min-h-0 flex-1 [overflow-anchor:none]"
        onScroll={({ currentTarget }) => onScroll(currentTarget)}
      >
        <div ref={content} className="pb-4">
          <div className="flex h-12 items-center justify-center">
            {transcript.earlier !== null && (
              <Button small variant="quiet" busy={Boolean(reading)} onClick={readEarlier}>
                {t.chat.earlier}
              </Button>
            )}
          </div>
          <Virtualizer
            data={rows}
            scrollRef={frame}
            startMargin={HEAD}
            shift={firstSeq !== shownFirstSeq.current}
          >
            {(row) => (
              <div key={row.key} className={`${COLUMN} flow-root`}>
                {children(row)}
              </div>
            )}
          </Virtualizer>
        </div>
      </Scroller>
      {isAway && (
        <IconButton
          icon={ArrowDown}
          label={t.chat.toEnd}
          variant="plain"
          className="absolute bottom-3 left-1/2 -translate-x-1/2 shadow-pop"
          onClick={toEnd}
        />
      )}
    </div>
  )
}
