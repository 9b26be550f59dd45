import type { ScheduleRow } from '@turnkeep/db'

/** The zone of a schedule's runs: the one that its times are written in, or else the one that it was made with. */
export function timezoneOf({ timing, lineage }: Pick<ScheduleRow, 'timing' | 'lineage'>): string | undefined {
  if ('cron' in timing) return timing.timezone
  return ('every' in timing ? timing.activeHours?.timezone : undefined) ?? lineage.timezone
}
