import type { Schedule, TimingFields } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useRead } from '../api/hooks.ts'
import { formatRelative } from '../text/format.ts'
import { t } from '../text/index.ts'
import { locale } from '../text/language.ts'
import { Section } from '../ui/page.tsx'
import { describeError } from '../ui/states.tsx'
import { useNow } from '../ui/time.tsx'
import { READERS_ZONE } from './labels.tsx'

const words = t.automation
const COUNT = 5

function TimeList({ times }: { times: string[] }): ReactNode {
  const now = useNow(15_000)
  const dates = times.map((time) => new Date(time))
  const format = new Intl.DateTimeFormat(locale, {
    weekday: 'short',
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
    ...(dates.some((date) => date.getFullYear() !== new Date(now).getFullYear()) && { year: 'numeric' }),
    ...(new Set(dates.map((date) => date.getSeconds())).size > 1 && { second: '2-digit' }),
  })
  if (times.length === 0) return <p className="text-warn">{words.noTimes}</p>
  return (
    <ol className="flex flex-col gap-1 tabular-nums">
      {times.map((time) => (
        <li key={time} className="flex justify-between gap-3">
          <time dateTime={time}>{format.format(new Date(time))}</time>
          <span className="whitespace-nowrap text-soft">{formatRelative(time, now)}</span>
        </li>
      ))}
    </ol>
  )
}

function Titled({ children }: { children: ReactNode }): ReactNode {
  return (
    <Section title={words.nextTimes} hint={words.inZone(READERS_ZONE)}>
      {children}
    </Section>
  )
}

/** The server works them out, with the code that fires them. `first` is a time that is already fixed. */
export function NextTimes({ when, first }: { when: TimingFields | null; first?: string }): ReactNode {
  const params = when && { ...when, from: first, count: first ? COUNT - 1 : COUNT }
  const { data, error } = useRead('schedules.preview', params, { keepPrevious: true })
  function content(): ReactNode {
    if (!when) return <p className="text-soft">{words.noPreview}</p>
    if (error) return <p className="wrap-anywhere text-bad">{describeError(error)}</p>
    return data ? (
      <TimeList times={[...new Set([first ?? [], data.times].flat())]} />
    ) : (
      <p className="text-soft">{t.ui.loading}</p>
    )
  }
  return (
    <Titled>
      <div aria-live="polite">{content()}</div>
    </Titled>
  )
}

export function ComingTimes({ schedule: { timing, nextAt } }: { schedule: Schedule }): ReactNode {
  if (!nextAt) return null
  // The preview knows nothing of a heartbeat's active hours.
  if ('at' in timing || 'activeHours' in timing)
    return (
      <Titled>
        <TimeList times={[nextAt]} />
      </Titled>
    )
  return <NextTimes when={timing} first={nextAt} />
}
