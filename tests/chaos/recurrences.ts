/** Schedules that fire throughout the run: one from the config, and one from the API in each workspace. */
import { CONFIGURED_SCHEDULE, helperOf } from './config.ts'
import type { Caller } from './gateways.ts'
import { compose, type Recurrence, WORKSPACES } from './observations.ts'
import type { Run } from './run.ts'

const { everyMs } = CONFIGURED_SCHEDULE
const policies = {
  default: { missed: 'all', overlap: 'queue' },
  second: { missed: 'skip', overlap: 'allow' },
}

/** A schedule keeps only its latest runs, so its history is read along the way too. */
const READ_EVERY_MS = 60_000

function watch({ seen, rereads }: Run, admin: Caller, id: string, mark: string) {
  const recurrence: Recurrence = { mark, everyMs, runs: [] }
  const runs = new Map<string, Recurrence['runs'][number]>()
  seen.recurrences.push(recurrence)
  async function read() {
    const page = await admin.once(`GET /api/v1/schedules/${id}/runs?limit=1000`)
    for (const run of page?.items ?? []) runs.set(run.id, run)
    recurrence.runs = [...runs.values()]
  }
  rereads.push(read)
  return { read, end: () => admin.insist(`POST /api/v1/schedules/${id}/pause`, {}) }
}

/** Must be done before the first fault, as making a schedule cannot be repeated. Gives the function that pauses them. */
export async function startRecurrences(run: Run, configuredMark: string) {
  const { seen, admins, signal } = run
  const { items } = await admins.default.insist('GET /api/v1/schedules')
  const { id } = items.find(({ name }) => name === CONFIGURED_SCHEDULE.name)
  const schedules = [watch(run, admins.default, id, configuredMark)]
  for (const workspace of WORKSPACES) {
    const { mark, text: prompt } = compose(seen, 'chat', workspace)
    const wanted = { agent: helperOf(workspace), prompt, every: `${everyMs / 1000}s`, ...policies[workspace] }
    const made = await admins[workspace].insist('POST /api/v1/schedules', wanted, { waits: true })
    schedules.push(watch(run, admins[workspace], made.id, mark))
  }
  const reading = setInterval(() => schedules.map(({ read }) => read()), READ_EVERY_MS)
  signal.addEventListener('abort', () => clearInterval(reading))
  return function end() {
    clearInterval(reading)
    return Promise.all(schedules.map((schedule) => schedule.end()))
  }
}
