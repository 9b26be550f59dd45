import { withoutEndSlash } from '@turnkeep/contracts'
import type { ItemFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

export async function printLink(flags: ItemFlags): Promise<void> {
  const { client, url, me } = await connect(flags)
  const { path, expiresAt } = await client.signInLinks.create()
  const link = withoutEndSlash(url) + path
  printResult(link, { link, expiresAt }, flags)
  if (!flags.json) console.error(`It signs one browser in as ${me.role}, until ${formatTime(expiresAt)}.`)
}
