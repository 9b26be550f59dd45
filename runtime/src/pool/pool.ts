/**
 * The process's one pool of worker threads, for work whose cost an outsider sets. On the main thread such work would
 * stop every turn and the node's heartbeat. Threads start when they are needed, and end when they have been idle.
 */
import { createRequire } from 'node:module'
import { formatDuration, messageOf } from '@turnkeep/contracts'
import type { Piscina } from 'piscina'
import { tryOnMainThread } from './main-thread.ts'
import { MAX_THREADS, Shares, type TaskOwner } from './shares.ts'
import { loadTask, type TaskInput, type TaskName, type TaskOutput } from './tasks.ts'
import type { TaskRequest } from './thread.ts'

const MAX_HEAP_MB = 512
const MAX_WAIT_MS = 60_000
const IDLE_MS = 30_000
/** Parsing or copying more than this could itself take too long, and neither can be stopped. */
const MAX_MAIN_THREAD_SIZE = 262_144

/** The task gave no result. The message is a clause that can follow "because". */
export class TaskFailed extends Error {
  override readonly name = 'TaskFailed'
  /** No thread was free in time, so the input is not at fault. */
  readonly isBusy: boolean

  constructor(message: string, { isBusy = false } = {}) {
    super(message)
    this.isBusy = isBusy
  }
}

export interface TaskOptions {
  owner: TaskOwner
  /** For the task itself. Waiting for a thread does not count. */
  deadlineMs: number
  /** The input's characters and bytes. With it, a small input is first tried on the main thread. */
  size?: number
  signal?: AbortSignal | undefined
}

const shares = new Shares()
/** For each task that was given to a thread, what starts its deadline. */
const onStart = new Map<number, () => void>()
let lastId = 0
let threads: Promise<Piscina> | undefined

async function openThreads(): Promise<Piscina> {
  const { Piscina } = await import('piscina')
  const opened = new Piscina({
    filename: createRequire(import.meta.url).resolve('#pool-thread'),
    minThreads: 0,
    maxThreads: MAX_THREADS,
    idleTimeout: IDLE_MS,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    execArgv: [],
    recordTiming: false,
  })
  opened.on('message', (id: number) => onStart.get(id)?.())
  // This is the error of a thread that had no task. The next task starts another.
  opened.on('error', (error: Error) => process.emitWarning(error))
  return opened
}

function failureOf(error: unknown): TaskFailed {
  const isOutOfMemory = error instanceof Error && 'code' in error && error.code === 'ERR_WORKER_OUT_OF_MEMORY'
  return new TaskFailed(
    isOutOfMemory ? `it needed more than ${MAX_HEAP_MB} MB of memory` : `it failed (${messageOf(error)})`,
  )
}

async function runInPool<Name extends TaskName>(
  name: Name,
  input: TaskInput<Name>,
  { owner, deadlineMs, signal }: TaskOptions,
): Promise<TaskOutput<Name>> {
  const id = ++lastId
  const timeout = new AbortController()
  const stop = signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal
  const busy = new TaskFailed(`no thread was free within ${formatDuration(MAX_WAIT_MS)}`, { isBusy: true })
  let timer = setTimeout(() => timeout.abort(busy), MAX_WAIT_MS)
  onStart.set(id, () => {
    clearTimeout(timer)
    const tooSlow = new TaskFailed(`it took more than ${formatDuration(deadlineMs)}`)
    timer = setTimeout(() => timeout.abort(tooSlow), deadlineMs)
  })
  let freeThread: (() => void) | undefined
  try {
    freeThread = await shares.take(owner, stop)
    threads ??= openThreads()
    // Aborting ends the thread, which is the only way to stop a task.
    return await (await threads).run({ id, name, input } satisfies TaskRequest, { signal: stop })
  } catch (error) {
    throw stop.aborted ? stop.reason : failureOf(error)
  } finally {
    clearTimeout(timer)
    onStart.delete(id)
    freeThread?.()
  }
}

/** Runs one of `tasks.ts`. Rejects with a `TaskFailed`, or with the signal's reason. */
export async function runTask<Name extends TaskName>(
  name: Name,
  input: TaskInput<Name>,
  options: TaskOptions,
): Promise<TaskOutput<Name>> {
  if (options.size !== undefined && options.size <= MAX_MAIN_THREAD_SIZE) {
    const task = await loadTask(name)
    const tried = await tryOnMainThread(() => task(input))
    if (tried) return tried.output
  }
  return runInPool(name, input, options)
}

/** For a library that has threads and a deadline of its own. Its work counts against the same shares as a task. */
export async function withThreadShare<T>(
  owner: TaskOwner,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const freeThread = await shares.take(owner, signal)
  return work().finally(freeThread)
}

/** The owner of the tasks that a turn causes. */
export function ownerOf({
  workspaceId,
  principal,
}: { workspaceId: string } & Pick<TaskOwner, 'principal'>): TaskOwner {
  return { workspace: workspaceId, principal }
}
