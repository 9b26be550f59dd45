import { type ReactNode, useEffect, useState } from 'react'
import { formatClock, formatDateTime, formatExactTime, formatRelative } from '../text/format.ts'

/** The present, renewed at this interval. */
export function useNow(everyMs: number): number {
  const [, setTick] = useState(0)
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), everyMs)
    return () => clearInterval(timer)
  }, [everyMs])
  return Date.now()
}

const FORMATS = { relative: formatRelative, clock: formatClock, date: formatDateTime }

export interface TimeProps {
  at: string
  as?: keyof typeof FORMATS
  className?: string
}

/** A time in the reader's zone. Pointing at it shows it exactly. */
export function Time({ at, as = 'relative', className = '' }: TimeProps): ReactNode {
  const now = useNow(15_000)
  return (
    <time dateTime={at} title={formatExactTime(at)} className={`whitespace-nowrap ${className}`}>
      {FORMATS[as](at, now)}
    </time>
  )
}
