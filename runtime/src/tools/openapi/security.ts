/** Where a document's security schemes put a token, and which parameters are therefore not the model's to set. */
import { asList, asSchema, type Schema } from '../../json-schema/references.ts'
import { asText, type Document, tryToFollow } from './document.ts'

export interface TokenPlace {
  in: 'header' | 'query' | 'cookie'
  name: string
  /** Goes before the token in a header. */
  scheme: string
}

export const HEADER_NAME: RegExp = /^[\w!#$%&'*+.^`|~-]+$/

const BEARER: TokenPlace = { in: 'header', name: 'authorization', scheme: 'Bearer' }

/** These prove who is calling, frame or route the request, change its method, or are Turnkeep's own. */
const RESERVED_HEADER = new RegExp(
  `^(${[
    'authorization|cookie|proxy-.*',
    'host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|via',
    'content-(length|type|encoding)|accept|accept-encoding',
    'forwarded|x-forwarded-.*|x-real-ip|x-(original|rewrite)-url|x-http-method(-override)?|x-method-override',
    'idempotency-key|turnkeep-.*',
  ].join('|')})$`,
)

/** Servers that follow CGI read `X_Forwarded_For` as `X-Forwarded-For`. */
export const normaliseHeader = (name: string): string => name.toLowerCase().replaceAll('_', '-')

export const isReservedHeader = (name: string): boolean => RESERVED_HEADER.test(normaliseHeader(name))

function placeOf(scheme: Schema): TokenPlace | undefined {
  const [type, name] = [asText(scheme.type).toLowerCase(), asText(scheme.name)]
  const word = type === 'basic' ? type : asText(scheme.scheme).toLowerCase()
  if (type === 'apikey') {
    if (scheme.in === 'query' && name) return { in: 'query', name, scheme: '' }
    const isValid = (scheme.in === 'header' || scheme.in === 'cookie') && HEADER_NAME.test(name)
    return isValid ? { in: scheme.in === 'header' ? 'header' : 'cookie', name, scheme: '' } : undefined
  }
  if (type === 'oauth2' || type === 'openidconnect' || word === 'bearer') return BEARER
  if (word === 'basic') return { ...BEARER, scheme: 'Basic' }
  return /^\w+$/.test(word) && word !== 'digest' ? { ...BEARER, scheme: asText(scheme.scheme) } : undefined
}

/** By the scheme's name. A scheme that no token can meet, such as mutual TLS, is left out. */
export function tokenPlacesOf(document: Document): Map<string, TokenPlace> {
  const { securityDefinitions, components } = document.root
  const schemes = Object.entries(asSchema(securityDefinitions ?? asSchema(components).securitySchemes))
  return new Map(
    schemes.flatMap(([name, scheme]) => {
      const place = placeOf(tryToFollow(document, scheme) ?? {})
      return place ? [[name, place] as const] : []
    }),
  )
}

/**
 * A bearer if the operation takes one, and otherwise its first scheme that `isSet` does not cover already. An operation
 * that names no scheme goes by the document's.
 */
export function chooseTokenPlace(
  document: Document,
  operation: Schema,
  places: ReadonlyMap<string, TokenPlace>,
  isSet: (header: string) => boolean,
): TokenPlace {
  const named = (security: unknown): string[] =>
    asList(security).flatMap((each) => Object.keys(asSchema(each)))
  const names = [named(operation.security), named(document.root.security), [...places.keys()]]
  const open = (names.find(({ length }) => length > 0) ?? [])
    .flatMap((name) => places.get(name) ?? [])
    .filter((place) => place.in !== 'header' || !isSet(place.name))
  return open.includes(BEARER) ? BEARER : (open[0] ?? BEARER)
}
