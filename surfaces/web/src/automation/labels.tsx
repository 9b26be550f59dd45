/** How schedules and their times are worded. */
import type { Schedule, Timing } from '@turnkeep/contracts'
import cronstrue from 'cronstrue'
import 'cronstrue/locales/zh_CN.js'
import type { ReactNode } from 'react'
import { formatDateTime } from '../text/format.ts'
import { t } from '../text/index.ts'
import { language } from '../text/language.ts'
import { Badge } from '../ui/badge.tsx'

const words = t.automation

export const READERS_ZONE: string = new Intl.DateTimeFormat().resolvedOptions().timeZone

export function nameOf({ name, workflow, prompt }: Schedule): string {
  return name ?? workflow?.name ?? prompt.slice(0, 120)
}

/** Undefined for an expression that cannot be put into words. */
export function describeCron(expression: string): string | undefined {
  try {
    return cronstrue.toString(expression, {
      locale: language === 'en' ? 'en' : 'zh_CN',
      use24HourTimeFormat: true,
      // Without it, a daily time does not say that it is daily.
      verbose: /^\d+ \d+ \* \* \*$/.test(expression),
    })
  } catch {
    return undefined
  }
}

export function describeWhen(timing: Timing): string {
  if ('at' in timing) return words.once(formatDateTime(timing.at))
  if ('cron' in timing) return `${describeCron(timing.cron) ?? timing.cron} (${timing.timezone})`
  const hours = timing.activeHours
  return words.every(timing.every) + (hours ? words.between(hours.from, hours.to, hours.timezone) : '')
}

export function ScheduleBadge({ schedule: { status, failures } }: { schedule: Schedule }): ReactNode {
  if (status === 'active' && failures > 0) return <Badge tone="bad">{words.failures(failures)}</Badge>
  const tones = { active: 'good', paused: 'warn', ended: 'neutral' } as const
  return <Badge tone={tones[status]}>{words.statuses[status]}</Badge>
}
