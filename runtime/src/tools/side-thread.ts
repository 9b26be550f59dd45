import { EventEmitter, once } from 'node:events'
import { Worker } from 'node:worker_threads'

const MAX_HEAP_MB = 512
export const MAX_THREADS = 4

let running = 0
const vacancies = new EventEmitter().setMaxListeners(0)

export interface SideThread<Question, Answer> {
  /** Send one question at a time. Rejects when the signal aborts, or the script throws or runs out of memory. */
  ask(question: Question, signal: AbortSignal): Promise<Answer>
  /** Also stops a script that is in the middle of an answer. */
  end(): Promise<unknown>
}

/**
 * A worker thread for work whose cost depends on untrusted input, and which could otherwise block the node's heartbeat.
 * `script` is CommonJS that defines `answer(question)`. It is text so that it needs no build step. The thread starts at
 * the first question, as soon as fewer than `MAX_THREADS` are running.
 */
export function sideThread<Question, Answer>(script: string): SideThread<Question, Answer> {
  const workerSource = `${script}
    const { parentPort } = require('node:worker_threads')
    parentPort.on('message', (question) => parentPort.postMessage(answer(question)))`
  let worker: Worker | undefined
  let failure: unknown

  async function start(signal: AbortSignal): Promise<Worker> {
    while (running >= MAX_THREADS) await once(vacancies, 'vacancy', { signal })
    const resourceLimits = { maxOldGenerationSizeMb: MAX_HEAP_MB }
    const started = new Worker(workerSource, { eval: true, execArgv: [], resourceLimits })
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
