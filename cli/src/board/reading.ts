import {
  describePrincipal,
  type Output,
  type Task,
  type WorkChange,
  type WorkItem,
  type WorkSummary,
} from '@turnkeep/contracts'
import type { ItemFlags, ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collect, collectUpTo } from '../remote/pages.ts'
import { type Columns, formatTable, printList } from '../terminal/table.ts'
import { jsonLine, oneLine, printable, styled } from '../terminal/text.ts'

const itemColumns: Columns<WorkSummary> = {
  ID: (item) => item.id,
  STATUS: (item) => item.status,
  TASKS: ({ tasks }) => `${tasks.filter(({ status }) => status === 'done').length}/${tasks.length}`,
  OWNER: (item) => item.owner,
  TITLE: (item) => item.title,
}

const taskColumns: Columns<Task> = {
  TASK: (task) => task.key,
  STATUS: (task) => task.status,
  AGENT: (task) => task.agent,
  AFTER: (task) => task.dependsOn.join(', ') || null,
  VERSION: (task) => String(task.version),
  TITLE: (task) => task.title,
}

const changeColumns: Columns<WorkChange> = {
  AT: (change) => change.at,
  WHAT: (change) => change.what,
  TASK: (change) => change.task,
  BY: ({ by }) => by && describePrincipal(by),
  DETAIL: (change) => change.detail,
}

const workflowColumns: Columns<Output<'workflows.list'>['items'][number]> = {
  NAME: (workflow) => workflow.name,
  INPUTS: ({ inputs }) => Object.keys(inputs).join(', ') || null,
  STEPS: ({ steps }) => steps.join(', '),
  DESCRIPTION: (workflow) => workflow.description,
}

function section(heading: string, entries: string[]): string[] {
  const indented = entries.map((entry) => `  ${printable(entry).replaceAll('\n', '\n    ')}`)
  return entries.length > 0 ? [[styled('bold', heading), ...indented].join('\n')] : []
}

function formatItem(item: WorkItem): string {
  const { title, status, owner, description, summary, criteria, tasks, values, decisions, artifacts } = item
  const mark = (met: boolean | undefined): string => (met === undefined ? '[ ]' : met ? '[met]' : '[unmet]')
  const parts = [
    `${styled('bold', oneLine(title))}\n${status}, owned by ${oneLine(owner)}`,
    ...[description, summary].flatMap((text) => (text ? [printable(text)] : [])),
    ...section(
      'Criteria',
      criteria.map(({ text, verdict }) => `${mark(verdict?.met)} ${text}`),
    ),
    ...(tasks.length > 0 ? [formatTable(taskColumns, tasks).trimEnd()] : []),
    ...section(
      'In the way',
      tasks.flatMap(({ key, reason }) => (reason ? [`${key}: ${reason}`] : [])),
    ),
    ...section(
      'Outputs',
      tasks.flatMap(({ key, output }) => (output ? [`${key}: ${output}`] : [])),
    ),
    ...section(
      'Values',
      Object.entries(values).map(([key, { value }]) => `${key}: ${value}`),
    ),
    ...section(
      'Decisions',
      decisions.map(({ decision, reason }) => `${decision} (${reason})`),
    ),
    ...section(
      'Artifacts',
      artifacts.map(({ name, url, text }) => `${name}: ${url ?? text}`),
    ),
  ]
  return `${parts.join('\n\n')}\n`
}

export async function list(flags: ListFlags & { all?: boolean }): Promise<void> {
  const { client } = await connect(flags)
  const wanted = { workspace: flags.workspace, status: flags.all ? undefined : ('unclosed' as const) }
  const items = await collectUpTo(flags.limit, (cursor) => client.work.list({ ...wanted, cursor }))
  printList(flags.all ? 'work items' : 'open work items', itemColumns, items, flags)
}

export async function show(id: string, flags: ItemFlags): Promise<void> {
  const item = await (await connect(flags)).client.work.get({ id })
  process.stdout.write(flags.json ? jsonLine(item) : formatItem(item))
}

export async function history(id: string, flags: ItemFlags): Promise<void> {
  const { client } = await connect(flags)
  const changes = await collect((cursor) => client.work.history({ id, cursor }))
  printList('changes', changeColumns, changes.toReversed(), flags)
}

export async function workflows(flags: ItemFlags): Promise<void> {
  printList('workflows', workflowColumns, (await (await connect(flags)).client.workflows.list()).items, flags)
}
