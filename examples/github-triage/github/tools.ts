import { defineTool, ToolRefusal, z } from 'turnkeep'
import { callIssues, describe } from './api.ts'

const issue = z.int().min(1)

function outcomeOf(response: Response): string {
  if (response.ok) return 'Done.'
  throw response.status < 500 ? new ToolRefusal(describe(response)) : new Error(describe(response))
}

export const issue_label = defineTool({
  description: 'Add a label to an issue.',
  input: z.object({ issue, label: z.enum(['bug', 'enhancement', 'question', 'invalid']) }),
  effect: 'idempotent',
  run: ({ issue, label }, { signal }) =>
    callIssues('POST', `${issue}/labels`, signal, { labels: [label] }).then(outcomeOf),
})

export const issue_close = defineTool({
  description: 'Close an issue as not planned.',
  input: z.object({ issue }),
  effect: 'idempotent',
  run: ({ issue }, { signal }) =>
    callIssues('PATCH', `${issue}`, signal, { state: 'closed', state_reason: 'not_planned' }).then(outcomeOf),
})
