/** A script in place of a model, so that Turnkeep can be tried with no key or network. */
import { setTimeout as sleep } from 'node:timers/promises'
import { quote } from '@turnkeep/contracts'
import type { ModelRequest, Provider } from './model.ts'

const WORD_DELAY_MS = 12

function script({ messages }: ModelRequest): string {
  const heard = messages.filter((message) => message.role === 'user')
  return (
    `I am Turnkeep’s scripted demo agent, not a real model. You wrote ${quote(heard.at(-1)?.text ?? '')}, ` +
    `which is message ${heard.length} of those that I can see. ` +
    'To talk to a real model, run `turnkeep init` and restart the server.'
  )
}

export const demoProvider: Provider = {
  async *stream(request, signal) {
    for (const word of script(request).split(/(?<= )/)) {
      yield { type: 'text', text: word }
      await sleep(WORD_DELAY_MS, undefined, { signal })
    }
    yield { type: 'finish', reason: 'stop' }
  },
}
