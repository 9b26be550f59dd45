import { once } from 'node:events'
import { Worker } from 'node:worker_threads'

const HEAP_MB = 512

export interface SideThread<Question, Answer> {
  /** One at a time. Rejects when the signal aborts, and when the script throws or runs out of memory. */
  ask(question: Question, signal: AbortSignal): Promise<Answer>
  /** Also stops a script that is in the middle of an answer. */
  end(): Promise<unknown>
}

/**
 * For work whose cost a stranger's input decides, which on the main thread could stop the heartbeat.
 * `script` is CommonJS that defines `answer(question)`. It is text so that it needs no build of its own.
 */
export function startSideThread<Question, Answer>(script: string): SideThread<Question, Answer> {
  const serving = `${script}
    const { parentPort } = require('node:worker_threads')
    parentPort.on('message', (question) => parentPort.postMessage(answer(question)))`
  const worker = new Worker(serving, {
    eval: true,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  })
  let failure: unknown
  worker.on('error', (error) => {
    failure = error
  })
  return {
    async ask(question, signal) {
      if (failure) throw failure
      worker.postMessage(question)
      const [answer] = await once(worker, 'message', { signal })
      return answer
    },
    end: () => worker.terminate(),
  }
}
