/** Words a turn's report as a tool's result. Many clients give their model only the text, so that says everything too. */
import type { Refusal } from '../../access/refusal.ts'
import { needsPerson, type TurnReport } from './turn-report.ts'

export const RESULT_TOOL = 'turnkeep_result'
export const CANCEL_TOOL = 'turnkeep_cancel'

export type CallResult = {
  content: { type: 'text'; text: string }[]
  structuredContent?: TurnReport
  isError?: boolean
}

function describeNeed({ waitingFor, approvals = [], question, connection }: TurnReport): string {
  if (waitingFor === 'approval') {
    const calls = approvals.map(({ id, tool }) => `\n- ${tool} (approval ${id})`).join('')
    return `is waiting for an approval, which a person decides in Turnkeep’s console or with "turnkeep approvals".${calls}`
  }
  if (waitingFor === 'connection') {
    const who = connection?.isShared ? 'an admin' : 'the person who asked'
    return `is waiting for ${who} to connect ${connection?.source ?? 'an account'} in Turnkeep’s console. Never send a credential in a message.`
  }
  const asked = [question?.text, ...(question?.options ?? []).map((option) => `- ${option}`)].join('\n')
  return `is waiting for an answer to the agent’s question:\n${asked}`
}

function describe(report: TurnReport): string {
  const { status, reply, error, behind, waitingFor } = report
  if (status === 'completed') return reply ?? ''
  if (status === 'failed') return `The turn failed: ${error?.detail}`
  if (status === 'cancelled') return 'The turn was cancelled.'
  const later = `Call ${RESULT_TOOL} with the turnId for the reply, and do not send the message again.`
  if (!needsPerson(report)) return `The turn has not ended yet, and goes on by itself. ${later}`
  const subject = behind ? `The turn is queued behind turn ${behind}, which` : 'The turn'
  const next =
    waitingFor === 'answer' && !behind
      ? 'Send the answer as the next message, with the conversationId.'
      : `It then goes on by itself. ${later}`
  return `${subject} ${describeNeed(report)}\n${next}`
}

export function resultOf(report: TurnReport): CallResult {
  const { status, turnId, conversationId } = report
  const texts = [describe(report), JSON.stringify({ status, turnId, conversationId })]
  return {
    content: texts.filter(Boolean).map((text) => ({ type: 'text', text })),
    structuredContent: report,
    isError: status === 'failed',
  }
}

export function errorResult({ detail }: Refusal): CallResult {
  return { content: [{ type: 'text', text: detail }], isError: true }
}
