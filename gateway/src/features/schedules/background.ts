/** The schedules that a model has made in a conversation, as background work. Stopping one pauses it. */
import { activeToolSchedules, lockSchedule } from '@turnkeep/db'
import type { HookRegistration } from '../../core/hooks.ts'
import { backgroundWorkFinding } from '../background/work.ts'
import { pauseSchedule } from './controls.ts'

export const findToolSchedules: HookRegistration = backgroundWorkFinding.on(async ({ db, row }) => {
  const schedules = await activeToolSchedules(db, row)
  return {
    work: schedules.map(({ id, prompt, nextAt, authority, lineage }) => ({
      kind: 'schedule',
      key: id,
      targetId: id,
      description: prompt,
      dueAt: nextAt,
      authority,
      lineage,
    })),
    async stop({ conversation, by }, isChosen) {
      for (const ref of schedules.filter(({ id }) => isChosen(id))) {
        const schedule = await lockSchedule(db, ref)
        if (schedule?.status === 'active')
          await pauseSchedule({ ...conversation, row: schedule }, by.principal)
      }
    },
  }
})
