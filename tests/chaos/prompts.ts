import type { ModelCall } from '../rig/model-server.ts'

/** A result that came late is told in a user message of its own. The run's model is reckless, and takes no notice. */
const isResolution = (text: string) => text.startsWith('[This is news from Turnkeep')

/** What the model reads of a prompt: all that was asked, what has no reply yet, and the steps since the last message. */
export function readPrompt({ body, unanswered }: ModelCall) {
  const messages = body.messages.filter(({ role, content }) => role !== 'user' || !isResolution(content))
  return {
    asked: messages.filter(({ role }) => role === 'user').map(({ content }) => content),
    unanswered: unanswered.filter((text) => !isResolution(text)),
    steps: messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1),
  }
}
