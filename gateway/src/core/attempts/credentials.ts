import { type Config, findConnection, quote, recipientOf, ToolRefusal } from '@turnkeep/contracts'
import type { CredentialLink, CredentialRequest } from '@turnkeep/runtime'
import type { ActiveConfig } from '../node/node.ts'

/**
 * For the tools of one config. A running turn keeps them through a reload, and they must not send to their old host a
 * credential that was stored for the new one.
 */
export function credentialsFor(
  config: Config,
  link: CredentialLink,
  active: ActiveConfig['Service'],
): CredentialLink {
  function refuseIfMoved({ connection }: CredentialRequest): void {
    const [own, current] = [findConnection(config, connection), findConnection(active.config, connection)]
    if (own && current && recipientOf(own) !== recipientOf(current))
      throw new ToolRefusal(
        `The address of ${quote(connection)} has changed since this turn began. The next turn can use it.`,
      )
  }
  async function checked<T>(request: CredentialRequest, finding: Promise<T>): Promise<T> {
    const found = await finding
    refuseIfMoved(request)
    return found
  }
  return {
    find: (request) => checked(request, link.find(request)),
    renew: (request, ...rest) => checked(request, link.renew(request, ...rest)),
  }
}
