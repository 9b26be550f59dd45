import { EventEmitter, once } from 'node:events'
import { Worker } from 'node:worker_threads'

const HEAP_MB = 512
export const MAX_THREADS = 4

let running = 0
const vacancies = new EventEmitter().setMaxListeners(0)

export interface SideThread<Question, Answer> {
  /** One at a time. Rejects when the signal aborts, and when the script throws or runs out of memory. */
  ask(question: Question, signal: AbortSignal): Promise<Answer>
  /** Also stops a script that is in the middle of an answer. */
  end(): Promise<unknown>
}

/**
 * For work whose cost a stranger's input decides, which on the main thread could stop the heartbeat.
 * `script` is CommonJS that defines `answer(question)`. It is text so that it needs no build of its own.
 * The thread starts with the first question, once there is room for it.
 */
export function sideThread<Question, Answer>(script: string): SideThread<Question, Answer> {
  const serving = `${script}
    const { parentPort } = require('node:worker_threads')
    parentPort.on('message', (question) => parentPort.postMessage(answer(question)))`
  let worker: Worker | undefined
  let failure: unknown

  async function start(signal: AbortSignal): Promise<Worker> {
    while (running >= MAX_THREADS) await once(vacancies, 'vacancy', { signal })
    const resourceLimits = { maxOldGenerationSizeMb: HEAP_MB }
    const started = new Worker(serving, { eval: true, execArgv: [], resourceLimits })
    running++
    return started
      .on('error', (error) => {
        failure = error
      })
      .once('exit', () => {
        running--
        vacancies.emit('vacancy')
      })
  }

  return {
    async ask(question, signal) {
      worker ??= await start(signal)
      if (failure) throw failure
      worker.postMessage(question)
      const [answer] = await once(worker, 'message', { signal })
      return answer
    },
    end: async () => worker?.terminate(),
  }
}
