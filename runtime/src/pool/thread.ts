/** What each of the pool's threads runs. The build makes it the file `#pool-thread`. */
import { parentPort } from 'node:worker_threads'
import { loadTask, type TaskInput, type TaskName } from './tasks.ts'

export interface TaskRequest {
  id: number
  name: TaskName
  input: TaskInput<TaskName>
}

export default async function runInThread({ id, name, input }: TaskRequest): Promise<unknown> {
  const task = await loadTask(name)
  // The deadline runs from here, so that starting a thread and loading code count against no task.
  parentPort?.postMessage(id)
  return task(input)
}
