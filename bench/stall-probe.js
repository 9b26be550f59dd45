// Loaded into the node that `inputs.ts` measures. It notes the most CPU time that the main thread has used between two
// runs of a timer. On SIGUSR2 it writes that, in milliseconds, to `stall` in the node's folder and starts again.
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { isMainThread } from 'node:worker_threads'

const cpuMs = () => Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[0]) / 1e6

if (isMainThread) {
  let [last, longest] = [cpuMs(), 0]
  function note() {
    const now = cpuMs()
    longest = Math.max(longest, now - last)
    last = now
  }
  setInterval(note, 1).unref()
  process.on('SIGUSR2', () => {
    note()
    writeFileSync('stall.new', String(longest))
    renameSync('stall.new', 'stall')
    longest = 0
  })
}
