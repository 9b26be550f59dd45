import type { DisabledPerson, Identity, Person } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { ItemFlags, ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { type Columns, formatTable, printList, printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'
import { tokenColumns } from '../tokens/tokens.ts'

/** An erasure reads the whole workspace. */
const ERASURE_TIMEOUT_MS = 3_600_000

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

function printDisabled(sentence: string, person: DisabledPerson, flags: ItemFlags): void {
  printResult(sentence, person, flags)
  if (flags.json) return
  function printSection<T>(heading: string, sectionColumns: Columns<T>, items: T[]): void {
    if (items.length > 0) process.stdout.write(`\n${heading}\n${formatTable(sectionColumns, items)}`)
  }
  printSection('These staff tokens came from them, and are revoked too:', tokenColumns, person.revokedTokens)
  printSection(
    'These tokens came from them, and are still valid. "turnkeep tokens revoke ID" ends one:',
    tokenColumns,
    person.remainingTokens,
  )
  printSection('These people have the same user id, and are not disabled:', columns, person.namesakes)
}

export async function disable(id: string, flags: ItemFlags): Promise<void> {
  const person = await (await connect(flags)).client.people.disable({ id })
  const sentence =
    'Disabled. Their tokens and grants are revoked, their schedules paused and their turns cancelled.'
  printDisabled(sentence, person, flags)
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
  const person = await (await connect(flags, { timeout: ERASURE_TIMEOUT_MS })).client.people.erase({ id })
  printDisabled('Erased. Backups and chat platforms keep their own copies.', person, flags)
}
