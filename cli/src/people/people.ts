import type { Identity, Person } from '@turnkeep/contracts'
import type { ItemFlags, ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

const identitiesOf = ({ identities }: Person): string =>
  identities.map(({ issuer, user }) => `${issuer}/${user}`).join(', ')

const columns: Columns<Person> = {
  ID: (person) => person.id,
  SINCE: (person) => formatTime(person.createdAt),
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
