import type { Identity, Person } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { ItemFlags, ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

/** An erasure reads the whole workspace. */
const ERASURE_MS = 3_600_000

const identitiesOf = ({ identities }: Person): string =>
  identities.map(({ issuer, user }) => `${issuer}/${user}`).join(', ')

const columns: Columns<Person> = {
  ID: (person) => person.id,
  SINCE: (person) => formatTime(person.createdAt),
  STATUS: ({ erasedAt, disabledAt }) => (erasedAt ? 'erased' : disabledAt ? 'disabled' : 'active'),
  IDENTITIES: (person) => ({ whole: identitiesOf(person) || '-' }),
}

export async function list(flags: ListFlags & { user?: string }): Promise<void> {
  const { client } = await connect(flags)
  const { workspace, user, limit } = flags
  const found = await collectUpTo(limit, (cursor) => client.people.list({ workspace, user, cursor }))
  printList('people', columns, found, flags)
}

export async function link(id: string, flags: ItemFlags & Identity & { move?: boolean }): Promise<void> {
  const { client } = await connect(flags)
  const { issuer, user, move } = flags
  const person = await client.people.link({ id, issuer, user, move })
  printResult(`These are one person: ${identitiesOf(person)}.`, person, flags)
}

export async function disable(id: string, flags: ItemFlags): Promise<void> {
  const person = await (await connect(flags)).client.people.disable({ id })
  const sentence =
    'Disabled. Their tokens and grants are revoked, their schedules paused and their turns cancelled.'
  printResult(sentence, person, flags)
}

export async function enable(id: string, flags: ItemFlags): Promise<void> {
  const person = await (await connect(flags)).client.people.enable({ id })
  const sentence = person.erasedAt
    ? 'They stay erased, and can come back as a new person.'
    : 'Enabled. What was revoked, paused or cancelled stays so.'
  printResult(sentence, person, flags)
}

export async function erase(id: string, flags: ItemFlags & { yes?: boolean }): Promise<void> {
  if (!flags.yes) throw new CommandError('usage', 'Erasing a person cannot be undone. Add --yes to go ahead.')
  const person = await (await connect(flags, { timeout: ERASURE_MS })).client.people.erase({ id })
  printResult('Erased. Backups and chat platforms keep their own copies.', person, flags)
}
