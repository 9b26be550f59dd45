import { setTimeout as sleep } from 'node:timers/promises'
import type { Client } from '@turnkeep/client'
import {
  describePrincipal,
  describeTiming,
  type Params,
  quote,
  type Schedule,
  type ScheduleRun,
  type TimingFields,
} from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { JsonFlag, RemoteFlags } from '../flags.ts'
import { readPair } from '../pairs.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

type Flags = RemoteFlags & JsonFlag
type CreateFlags = Pick<Params<'schedules.create'>, 'agent' | 'name' | 'workflow' | 'missed' | 'overlap'> & {
  input?: string[]
  deliver?: string
  tools?: string[]
}

const columns: Columns<Schedule> = {
  ID: ({ id }) => id,
  NAME: ({ name, source }) => (source === 'heartbeat' ? `${name} (heartbeat)` : name),
  AGENT: ({ agent }) => agent,
  WHEN: ({ timing }) => describeTiming(timing),
  STATUS: ({ status }) => status,
  NEXT: ({ nextAt }) => nextAt && formatTime(nextAt),
}

const runColumns: Columns<ScheduleRun> = {
  DUE: ({ dueAt, manual }) => `${formatTime(dueAt)}${manual ? ' (by hand)' : ''}`,
  STATUS: ({ status, times }) => (times > 1 ? `${status} ${times} times` : status),
  'CONVERSATION OR ITEM': ({ conversationId, itemId }) => conversationId ?? itemId,
  DETAIL: ({ detail }) => (detail === null ? null : { whole: detail }),
}

function timingOf({
  cron,
  every,
  at,
  timezone = Intl.DateTimeFormat().resolvedOptions().timeZone,
}: TimingFields): TimingFields {
  return { cron, every, at, timezone }
}

async function findSchedule(idOrName: string, flags: Flags): Promise<{ client: Client; id: string }> {
  const { client } = await connect(flags)
  const { items } = await client.schedules.list({ name: idOrName })
  const live = items.filter(({ status }) => status !== 'ended')
  const named = live.length > 0 ? live : items
  if (named.length > 1)
    throw new CommandError('refused', `Several schedules are named ${quote(idOrName)}. Give its id.`)
  return { client, id: named[0]?.id ?? idOrName }
}

function stateOf({ nextAt, status, reason }: Schedule): string {
  return nextAt ? `Next at ${formatTime(nextAt)}.` : `${status === 'paused' ? 'Paused' : 'Ended'}. ${reason}`
}

export async function list(flags: Flags & { workspace?: string; limit: number }): Promise<void> {
  const { client } = await connect(flags)
  const found = await collectUpTo(flags.limit, (cursor) =>
    client.schedules.list({ workspace: flags.workspace, cursor }),
  )
  printList('schedules', columns, found, flags)
}

export async function create(words: string[], flags: Flags & TimingFields & CreateFlags): Promise<void> {
  const { agent, name, workflow, missed, overlap } = flags
  const [surface, address] = flags.deliver?.split(/:(.*)/s) ?? []
  const { client } = await connect(flags)
  const schedule = await client.schedules.create({
    ...timingOf(flags),
    prompt: words.join(' ') || undefined,
    workflow,
    inputs: flags.input && Object.fromEntries(flags.input.map(readPair)),
    agent,
    name,
    missed,
    overlap,
    deliver: surface === undefined ? undefined : { surface, address },
    tools: flags.tools,
  })
  printResult(schedule.id, schedule, flags)
  if (!flags.json) console.error(stateOf(schedule))
}

export async function preview(flags: Flags & TimingFields & { from?: string; count: number }): Promise<void> {
  const { client } = await connect(flags)
  const when = timingOf(flags)
  const { times } = await client.schedules.preview({ ...when, from: flags.from, count: flags.count })
  const local = new Intl.DateTimeFormat('en-GB', {
    timeZone: when.timezone,
    dateStyle: 'full',
    timeStyle: 'long',
  })
  const shown: Columns<{ time: string }> = {
    UTC: ({ time }) => time,
    LOCAL: ({ time }) => local.format(new Date(time)),
  }
  printList(
    'times to come',
    shown,
    times.map((time) => ({ time })),
    flags,
  )
}

export async function show(idOrName: string, flags: Flags): Promise<void> {
  const { client, id } = await findSchedule(idOrName, flags)
  const schedule = await client.schedules.get({ id })
  const { agent, principal, route, missed, overlap } = schedule
  const lines = [
    `${describeTiming(schedule.timing)}. ${stateOf(schedule)}`,
    `Runs ${agent} for ${describePrincipal(principal)}. Missed: ${missed}. Overlap: ${overlap}.`,
    ...(route.address === undefined ? [] : [`Delivers to ${route.surface}:${route.address}.`]),
    '',
    schedule.workflow
      ? `Starts the workflow ${schedule.workflow.name} with ${JSON.stringify(schedule.workflow.inputs)}.`
      : schedule.prompt,
  ]
  printResult(lines.join('\n'), schedule, flags)
}

export async function history(idOrName: string, flags: Flags & { limit: number }): Promise<void> {
  const { client, id } = await findSchedule(idOrName, flags)
  printList(
    'runs',
    runColumns,
    await collectUpTo(flags.limit, (cursor) => client.schedules.history({ id, cursor })),
    flags,
  )
}

export async function run(idOrName: string, flags: Flags & { wait?: boolean }): Promise<void> {
  const { client, id } = await findSchedule(idOrName, flags)
  const made = await client.schedules.run({ id })
  if (made.status === 'queued') return printResult('Queued behind the run before.', made, flags)
  if (made.itemId !== null) return printResult(`Started the work item ${made.itemId}.`, made, flags)
  if (made.turnId === null) throw new CommandError('refused', `It did not run. ${made.detail}`)
  if (!flags.wait) return printResult(`Running in the conversation ${made.conversationId}.`, made, flags)
  for (;;) {
    const turn = await client.turns.get({ id: made.turnId, wait: 30 })
    if (turn.reply !== null) return printResult(turn.reply, turn, flags)
    if (turn.error) throw new CommandError('turnFailed', turn.error.detail)
    if (turn.endedAt !== null) throw new CommandError('turnCancelled', 'The run was cancelled.')
    // For a turn that needs an approval the server answers at once, so pause before asking again.
    if (turn.status === 'waiting') await sleep(1000)
  }
}

export async function pause(idOrName: string, flags: Flags): Promise<void> {
  const { client, id } = await findSchedule(idOrName, flags)
  printResult('Paused.', await client.schedules.pause({ id }), flags)
}

export async function resume(idOrName: string, flags: Flags): Promise<void> {
  const { client, id } = await findSchedule(idOrName, flags)
  const schedule = await client.schedules.resume({ id })
  printResult(stateOf(schedule), schedule, flags)
}

export async function remove(idOrName: string, flags: Flags): Promise<void> {
  const { client, id } = await findSchedule(idOrName, flags)
  printResult('Removed.', await client.schedules.remove({ id }), flags)
}
