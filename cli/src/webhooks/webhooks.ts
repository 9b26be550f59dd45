import { type Arrival, isLongInteger, type Params, type Webhook } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { ItemFlags, ListFlags } from '../flags.ts'
import { readPair } from '../pairs.ts'
import { connect } from '../remote/connect.ts'
import { collect, collectUpTo } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

type Client = Awaited<ReturnType<typeof connect>>['client']
type CreateFlags = ItemFlags &
  Omit<Params<'webhooks.create'>, 'name' | 'filter' | 'deliver'> & {
    filter?: string[]
    input?: string[]
    deliver?: string
  }

const columns: Columns<Webhook> = {
  NAME: (webhook) => webhook.name,
  AGENT: (webhook) => webhook.agent,
  VERIFY: (webhook) => webhook.verify,
  FROM: (webhook) => webhook.source,
  DELIVER: ({ deliver }) => (deliver ? [deliver.surface, deliver.address].filter(Boolean).join(':') : null),
  URL: (webhook) => ({ whole: webhook.url }),
}

const arrivalColumns: Columns<Arrival> = {
  DELIVERY: (arrival) => arrival.deliveryId,
  AT: (arrival) => formatTime(arrival.createdAt),
  STATUS: (arrival) => arrival.status,
  REPEATS: (arrival) => String(arrival.repeats),
  CONVERSATION: (arrival) => arrival.conversationId,
  'WORK ITEM': (arrival) => arrival.itemId,
}

/** A shell passes only text, so `3` matches both the text "3" and the number 3. */
export function readFilter(pairs: string[]): Record<string, unknown[]> {
  const filter = new Map<string, unknown[]>()
  for (const [path, text] of pairs.map(readPair)) {
    const typed =
      /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(text) && !isLongInteger(text) ? [JSON.parse(text)] : []
    filter.set(path, [...(filter.get(path) ?? []), text, ...typed])
  }
  return Object.fromEntries(filter)
}

/** Resolves a name to an id. If several workspaces use the name, the id must be given. */
async function idOf(client: Client, nameOrId: string, workspace?: string): Promise<string> {
  const all = await collect((cursor) => client.webhooks.list({ workspace, cursor }))
  const ids = all.filter(({ name }) => name === nameOrId).map(({ id }) => id)
  if (ids.length > 1)
    throw new CommandError('usage', `Several webhooks have this name. Give an id: ${ids.join(', ')}.`)
  return ids[0] ?? nameOrId
}

function printSecret(webhook: Webhook & { secret: string }, flags: ItemFlags): void {
  printResult(webhook.secret, webhook, flags)
  if (!flags.json) console.error(`This secret is shown only once. Send requests to ${webhook.url}`)
}

export async function create(name: string, flags: CreateFlags): Promise<void> {
  const { verify, agent, prompt, thread, workflow, service, tools, maxBytes, requestsPerMinute } = flags
  const settings = { verify, agent, prompt, thread, workflow, service, tools, maxBytes, requestsPerMinute }
  const filter = readFilter(flags.filter ?? [])
  const inputs = flags.input && Object.fromEntries(flags.input.map(readPair))
  const [surface, address] = flags.deliver?.split(/:(.*)/s) ?? []
  const deliver = surface === undefined ? undefined : { surface, address }
  const { client } = await connect(flags)
  printSecret(await client.webhooks.create({ name, ...settings, filter, inputs, deliver }), flags)
}

export async function list(flags: ListFlags): Promise<void> {
  const { client } = await connect(flags)
  const { workspace, limit } = flags
  printList(
    'webhooks',
    columns,
    await collectUpTo(limit, (cursor) => client.webhooks.list({ workspace, cursor })),
    flags,
  )
}

export async function arrivals(webhook: string, flags: ListFlags): Promise<void> {
  const { client } = await connect(flags)
  const id = await idOf(client, webhook, flags.workspace)
  const arrivals = await collectUpTo(flags.limit, (cursor) => client.webhooks.arrivals({ id, cursor }))
  printList('arrivals', arrivalColumns, arrivals, flags)
}

export async function rotate(webhook: string, flags: ItemFlags): Promise<void> {
  const { client } = await connect(flags)
  printSecret(await client.webhooks.rotate({ id: await idOf(client, webhook) }), flags)
}

export async function remove(webhook: string, flags: ItemFlags): Promise<void> {
  const { client } = await connect(flags)
  const removed = await client.webhooks.remove({ id: await idOf(client, webhook) })
  printResult(`Removed the webhook ${removed.name}.`, removed, flags)
}
