/** What `chat` and `send` show while a turn waits for a connection. */
import { type ConnectionRequest, TurnkeepError } from '@turnkeep/client'
import { invocation } from '../flags.ts'
import type { Remote } from '../remote/connect.ts'
import { describeLink, urlOfLink } from '../terminal/connection.ts'
import { formatTime } from '../terminal/text.ts'

/** Gives a new link if this token may connect, and otherwise says who must. */
export async function explainHowToConnect(
  { client, me, url }: Remote,
  conversationId: string,
  { source, type, personId, expiresAt }: ConnectionRequest,
): Promise<string> {
  const { principal } = me
  const until = `The turn waits until ${formatTime(expiresAt)}.`
  if (personId === null && principal.role !== 'admin') return `An admin must connect it. ${until}`
  if (personId !== null && (principal.kind !== 'person' || principal.personId !== personId))
    return `Whoever asked for the turn must connect it. ${until}`
  try {
    const { workspace } = await client.conversations.get({ id: conversationId })
    const link = await client.connections.link({ source, workspace })
    const target = workspace === me.workspace ? source : `${source} --workspace ${workspace}`
    const command = (verb: string): string => `${invocation()} connections ${verb} ${target}`
    return [
      `Open this link: ${urlOfLink(url, link)}`,
      `${describeLink(link)} ${until}`,
      `For a new link: ${command('connect')}`,
      ...(type === 'token' ? [`To paste the token in a terminal: ${command('set')}`] : []),
      `To go on without it: ${command('decline')}`,
    ].join('\n')
  } catch (error) {
    if (!(error instanceof TurnkeepError) || error.code === 'unauthorized') throw error
    return `No link could be made. ${error.detail} ${until}`
  }
}
