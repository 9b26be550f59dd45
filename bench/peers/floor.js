/** The least that a stored turn can do. It has no queue and no recovery. */
import { answer, append, serve } from './serving.js'

serve(async (thread, text) => {
  await append(thread, { role: 'user', content: text })
  return answer(thread)
})
