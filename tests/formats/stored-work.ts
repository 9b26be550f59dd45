/** The config and the scripted model with which a format's fixtures are made, and with which their work goes on. */
import { fileURLToPath } from 'node:url'
import { configFor } from '../rig/config.ts'
import type { ModelServer } from '../rig/model-server.ts'
import type { TestSurface } from '../rig/test-surface.ts'
import type { ToolServer } from '../rig/tool-server.ts'

export const fixturePath = (
  format: number,
  file: 'turnkeep.backup' | 'dump.sql' | 'embedded.tar.br' | 'tokens.json',
) => fileURLToPath(new URL(`format-${format}/${file}`, import.meta.url))

/** The names under which jobs are stored: the two queues of turns, and then each kind of background job. */
export const JOB_KINDS = [
  'turns',
  'suspects',
  'approval.cards',
  'approval.reminder',
  'cancel',
  'child.approval',
  'child.outcome',
  'intake',
  'schedule-item',
  'schedule-run',
  'sequel',
  'signal',
  'task.outcome',
  'task.retry',
]

export const QUEUED_JOB_KINDS = `select distinct coalesce(data->>'name', name) as kind from turnkeep_queue.job`

/** For each of these messages, the model makes the call and then replies with its result. */
const calls: Record<string, [string, object]> = {
  'Refund order 42.': ['refund', { order: '42' }],
  'Refund order 43.': ['refund', { order: '43' }],
  'Ask a child that is still running.': ['delegate', { task: 'Run until the node dies.' }],
  'Ask a child that has finished.': ['delegate', { task: 'Finish last.' }],
  'Ask a child to refund.': ['delegate', { task: 'Refund order 43.' }],
  'Remind me.': ['follow_up', { when: '1h', note: 'Water the plants.' }],
}

export function configOfStoredWork(model: ModelServer, tools: ToolServer, surface: TestSurface) {
  for (const [message, call] of Object.entries(calls)) {
    model.script(message, (asked) =>
      asked.results.length > 0 ? asked.reply(`Result: ${asked.results}`) : asked.callTools(call),
    )
  }
  return configFor(model, {
    agents: {
      helper: { tools: { ask: ['refund'], allow: ['delegate', 'follow_up', 'lookup'] } },
      other: {},
    },
    tools: { refund: tools.tool('refund'), lookup: tools.tool('lookup') },
    surfaces: { team: surface.config({ approvals: { channel: 'approvers', remindAfter: '1h' } }) },
    workspaces: { default: { board: { retryDelay: '1h' } } },
    workflows: {
      payout: {
        agent: 'helper',
        steps: {
          confirm: { approval: 'Pay out?' },
          pay: { needs: 'confirm', tool: 'lookup', input: { order: '44' } },
        },
      },
    },
  })
}
