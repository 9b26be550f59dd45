import type { PendingWork } from '@turnkeep/contracts'
import { type ItemFlags, invocation } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

const WORK_LABELS: [keyof PendingWork, string][] = [
  ['queuedTurns', 'Queued turns'],
  ['waitingTurns', 'Waiting turns'],
  ['pendingApprovals', 'Pending approvals'],
  ['approvedActions', 'Approved actions, not started'],
  ['unknownActions', 'Unknown actions'],
  ['dueSchedules', 'Due schedules'],
  ['pendingDeliveries', 'Pending deliveries'],
]

export async function show(flags: ItemFlags): Promise<void> {
  const hold = await (await connect(flags)).client.hold.get()
  if (hold.backupAt === null) return printResult('The database is not held.', hold, flags)
  const lines = [
    `The database is held. It is as it was at ${formatTime(hold.backupAt)}, and this may have run since:\n`,
    ...WORK_LABELS.map(([kind, name]) => `  ${name.padEnd(31)}${hold.work[kind]}`),
    `\nCancel what must not run again. Then: ${invocation()} hold release`,
  ]
  printResult(lines.join('\n'), hold, flags)
}

export async function release(flags: ItemFlags): Promise<void> {
  const { client } = await connect(flags)
  const { held } = await client.hold.get()
  const sentence = held ? 'Released. Work goes on within two seconds.' : 'The database is not held.'
  printResult(sentence, await client.hold.release(), flags)
}
