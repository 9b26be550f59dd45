/**
 * The board's commands that write. A write must name the version that it changes, so each command reads the current
 * version first, unless it is given `--if-version`.
 */
import { randomUUID } from 'node:crypto'
import { quote, suggest, type TaskChange } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { ItemFlags } from '../flags.ts'
import { readPair } from '../pairs.ts'
import { connect } from '../remote/connect.ts'
import { printResult } from '../terminal/table.ts'

type AddFlags = ItemFlags & { description?: string; criterion?: string[]; owner?: string; shared?: boolean }

export async function add(title: string, flags: AddFlags): Promise<void> {
  const { description, criterion: criteria, owner, shared } = flags
  const { client } = await connect(flags)
  const item = await client.work.create({ title, description, criteria, owner, shared, key: randomUUID() })
  printResult(item.id, item, flags)
}

export async function close(
  id: string,
  words: string[],
  flags: ItemFlags & { summary?: string; cancel?: true },
): Promise<void> {
  const invalid = words.find((word) => word !== 'met' && word !== 'unmet')
  if (invalid !== undefined)
    throw new CommandError('usage', `A verdict is "met" or "unmet", not ${quote(invalid)}.`)
  const { client } = await connect(flags)
  const { version } = await client.work.get({ id })
  const verdicts = flags.cancel ? undefined : words.map((word) => ({ met: word === 'met' }))
  const item = await client.work.close({
    id,
    version,
    verdicts,
    summary: flags.summary,
    cancel: flags.cancel,
  })
  printResult(`Closed as ${item.status}.`, item, flags)
}

export async function decide(
  id: string,
  decision: string,
  flags: ItemFlags & { reason: string },
): Promise<void> {
  const { client } = await connect(flags)
  printResult('Recorded.', await client.work.decide({ id, decision, reason: flags.reason }), flags)
}

export async function pin(
  id: string,
  key: string,
  value: string | undefined,
  flags: ItemFlags,
): Promise<void> {
  const { client } = await connect(flags)
  const version = (await client.work.get({ id })).values[key]?.version
  const item = await client.work.pin({ id, key, value: value ?? null, version })
  printResult(value === undefined ? 'Taken away.' : 'Pinned.', item, flags)
}

type TaskFlags = ItemFlags & { description?: string; agent?: string; after?: string[] }

export async function addTask(id: string, key: string, title: string, flags: TaskFlags): Promise<void> {
  const { description, agent, after: dependsOn } = flags
  const { client } = await connect(flags)
  printResult(
    'Added.',
    await client.tasks.add({ id, tasks: [{ key, title, description, agent, dependsOn }] }),
    flags,
  )
}

type ChangeFlags = ItemFlags &
  Pick<TaskChange, 'status' | 'agent' | 'reason' | 'output'> & { ifVersion?: number }

export async function changeTask(id: string, key: string, flags: ChangeFlags): Promise<void> {
  const { status, agent, reason, output } = flags
  const { client } = await connect(flags)
  const { tasks } = await client.work.get({ id })
  const version = flags.ifVersion ?? tasks.find((task) => task.key === key)?.version
  if (version === undefined) {
    throw new CommandError(
      'refused',
      `The item has no task ${quote(key)}. ${suggest(
        key,
        tasks.map((task) => task.key),
      )}`,
    )
  }
  const item = await client.tasks.update({ id, key, version, status, agent, reason, output })
  printResult(`${key} is ${item.tasks.find((task) => task.key === key)?.status}.`, item, flags)
}

export async function start(name: string, pairs: string[], flags: ItemFlags): Promise<void> {
  const inputs = pairs.map(readPair)
  const { client } = await connect(flags)
  const item = await client.workflows.start({ name, inputs: Object.fromEntries(inputs), key: randomUUID() })
  printResult(item.id, item, flags)
}
