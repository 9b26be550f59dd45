/** The config's sources of tools that need a credential. */
import type { Mistake } from '../mistakes.ts'
import type { SourceAuth } from './auth.ts'
import type { McpServerConfig } from './mcp.ts'
import type { OpenApiConfig } from './openapi.ts'
import type { ToolConfig } from './tools.ts'

interface Sections {
  tools: Record<string, ToolConfig>
  mcpServers: Record<string, McpServerConfig | null>
  openapi: Record<string, OpenApiConfig>
}

export interface AuthorisedSource {
  /** The name of its connection, which several sources may share. */
  connection: string
  section: keyof Sections
  /** Its key in that section. */
  key: string
  /** Its URL, or the command of an MCP server that Turnkeep starts. */
  address: string
  auth: SourceAuth
}

export function connectionNameOf(key: string, auth: SourceAuth | undefined): string | undefined {
  return auth && (auth.name ?? key)
}

export function authorisedSources({ tools, mcpServers, openapi }: Sections): AuthorisedSource[] {
  const sources: AuthorisedSource[] = []
  function add(section: keyof Sections, key: string, auth: SourceAuth | undefined, address = ''): void {
    if (auth) sources.push({ connection: auth.name ?? key, section, key, address, auth })
  }
  for (const [key, server] of Object.entries(mcpServers))
    if (server) add('mcpServers', key, server.auth, 'url' in server ? server.url : server.command)
  for (const [key, { auth, baseUrl }] of Object.entries(openapi)) add('openapi', key, auth, baseUrl)
  for (const [key, tool] of Object.entries(tools))
    if (tool.type === 'http') add('tools', key, tool.auth, tool.url)
  return sources
}

/** The first source with this connection. Any other has the same `auth` and origin. */
export function findConnection(config: Sections, name: string): AuthorisedSource | undefined {
  return authorisedSources(config).find(({ connection }) => connection === name)
}

/** Who gets the credential. One that was stored for another recipient is never sent. */
export function recipientOf({ address }: Pick<AuthorisedSource, 'address'>): string {
  return /^https?:/i.test(address) ? new URL(address).origin : address
}

const settingsOf = (auth: SourceAuth): string => JSON.stringify({ ...auth, name: undefined })

function findMistake(source: AuthorisedSource, first: AuthorisedSource): string | undefined {
  const { auth, section, address } = source
  if (settingsOf(auth) !== settingsOf(first.auth) || recipientOf(source) !== recipientOf(first))
    return `${first.section}.${first.key} has a connection of the same name, with other settings or at another host. Give one of them another name.`
  if (auth.type === 'token') {
    const isProcess = section === 'mcpServers' && !/^https?:/i.test(address)
    if (isProcess === (auth.env !== undefined)) return undefined
    return isProcess
      ? 'Name the variable in which the server gets the token, with env.'
      : 'env is only for an MCP server that Turnkeep starts.'
  }
  if (!/^https?:/i.test(address)) return 'A server that Turnkeep starts can only take a token.'
  if (auth.type === 'oauth' && !auth.authorizeUrl !== !auth.tokenUrl)
    return 'Give both authorizeUrl and tokenUrl, or neither.'
  if (auth.tokenUrl && !auth.clientId) return 'With tokenUrl, give a clientId.'
  if (section !== 'mcpServers' && !auth.issuer && !auth.tokenUrl)
    return 'Name the authorisation server, with issuer or tokenUrl.'
  if (auth.type === 'client-credentials' && !auth.clientSecret && !auth.privateKey)
    return 'Give a clientSecret or a privateKey.'
  return undefined
}

export function checkConnections(sections: Sections): Mistake[] {
  return authorisedSources(sections).flatMap((source) => {
    const message = findMistake(source, findConnection(sections, source.connection) ?? source)
    return message ? [{ path: [source.section, source.key, 'auth'], message }] : []
  })
}
