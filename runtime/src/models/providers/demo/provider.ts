import { setTimeout as sleep } from 'node:timers/promises'
import { type ModelRequest, type Provider, quote, type ToolCall } from '@turnkeep/contracts'
import { withoutAdditions } from '../../../context/wording.ts'
import { DEMO_TOOL } from '../../../tools/demo.ts'

const WORD_DELAY_MS = 12

const INTRODUCTION = 'I am Turnkeep’s scripted demo agent, not a real model.'

function scriptedAnswer({ messages, tools }: ModelRequest): string | ToolCall {
  const last = messages.at(-1)
  if (last?.role === 'tool') return `${INTRODUCTION} The tool’s result was: ${last.text}`
  const written = withoutAdditions(last?.text ?? '')
  const canRefund = tools.some(({ name }) => name === DEMO_TOOL)
  if (canRefund && /refund|approv/i.test(written)) {
    return { id: `call_${messages.length}`, name: DEMO_TOOL, arguments: '{"order":"A-1042","amount":120}' }
  }
  const userMessages = messages.filter((message) => message.role === 'user').length
  return (
    `${INTRODUCTION} You wrote ${quote(written)}, which is message ${userMessages} of those that I can see. ` +
    (canRefund ? 'Ask me for a refund to see an approval. ' : '') +
    'To talk to a real model, run `turnkeep init` in the server’s folder.'
  )
}

export const demoProvider: Provider = {
  async *stream(request, signal) {
    const answer = scriptedAnswer(request)
    if (typeof answer !== 'string') yield { type: 'toolCall', call: answer }
    for (const word of typeof answer === 'string' ? answer.split(/(?<= )/) : []) {
      yield { type: 'text', text: word }
      await sleep(WORD_DELAY_MS, undefined, { signal })
    }
    yield { type: 'finish', reason: 'stop' }
  },
}
