import type { Schedule, ScheduleRun } from '@turnkeep/contracts'
import type { Generated } from 'kysely'
import type { StoredAuthority } from '../stored-authority.ts'

interface Common {
  id: Generated<string>
  workspaceId: string
  createdAt: Generated<Date>
}

export interface ScheduleTables {
  schedules: Common &
    Omit<Schedule, 'id' | 'workspace' | 'tools' | 'failures' | 'nextAt' | 'createdAt'> & {
      tokenId: string | null
      issuer: string
      mandate: StoredAuthority['mandate']
      failures: Generated<number>
      lastReport: string | null
      nextAt: Date | null
    }
  scheduleRuns: Common &
    Pick<ScheduleRun, 'scheduleId' | 'status' | 'detail' | 'conversationId' | 'turnId' | 'itemId'> & {
      dueAt: Date
      manual: Generated<boolean>
      times: Generated<number>
      endedAt: Date | null
    }
}
