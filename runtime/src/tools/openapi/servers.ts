/** Where an operation's requests go, if the config has no `baseUrl`. */
import { quote } from '@turnkeep/contracts'
import { asList, asSchema } from '../../json-schema/references.ts'
import { PLACEHOLDER } from '../http/request.ts'
import { asText, type Document, Unusable } from './document.ts'
import type { ListedOperation } from './listing.ts'

function writtenServerOf(
  { root, isSwagger }: Document,
  { operation, pathItem }: ListedOperation,
  specUrl?: string,
): string {
  if (isSwagger) {
    const schemes = asList(operation.schemes ?? root.schemes)
    const isPlain = schemes.length > 0 ? !schemes.includes('https') : /^http:/i.test(specUrl ?? '')
    const host = root.host ? `${isPlain ? 'http' : 'https'}://${asText(root.host)}` : ''
    return `${host}/${asText(root.basePath).replace(/^\//, '')}`
  }
  const [server] = [operation, pathItem, root].flatMap(({ servers }) => asList(servers))
  const { url, variables } = asSchema(server)
  const defaultOf = (placeholder: string, name: string): string =>
    asText(asSchema(asSchema(variables)[name]).default ?? placeholder)
  return (asText(url) || '/').replace(PLACEHOLDER, defaultOf)
}

/** Whoever serves a document can change it at any time, so one from a URL can send requests only to its own origin. */
export function serverOf(document: Document, listed: ListedOperation, specUrl: string | undefined): string {
  const written = writtenServerOf(document, listed, specUrl)
  const url = !written.includes('{') && URL.canParse(written, specUrl) ? new URL(written, specUrl) : undefined
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Unusable('The document names no server with a full http or https address. Set baseUrl.')
  if (specUrl && url.origin !== new URL(specUrl).origin)
    throw new Unusable(
      `The document sends requests to another origin, ${quote(url.origin)}. Set baseUrl to allow that.`,
    )
  return url.href
}
