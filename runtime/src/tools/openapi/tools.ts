/** Makes tools of a document's operations. The config overrides what the document says. */
import { mergeFlowSettings, type OpenApiConfig, quote, suggest, type Tool } from '@turnkeep/contracts'
import { callsTo, type Endpoint, inLowerCase } from '../http/calling.ts'
import type { Operation, Operations } from './operations.ts'
import type { TokenPlace } from './security.ts'

/** With more names than this, a misspelling gets no suggestion, which could list them all. */
const MAX_CHOICES = 30

/** A pasted token goes where the document says, unless the config names a place. OAuth's tokens are always bearers. */
function authOf({ auth }: OpenApiConfig, place: TokenPlace): Pick<Endpoint, 'auth' | 'tokenCookie'> {
  if (auth?.type !== 'token' || (auth.header ?? auth.query ?? auth.scheme) !== undefined) return { auth }
  if (place.in === 'cookie') return { auth, tokenCookie: place.name }
  return {
    auth:
      place.in === 'query'
        ? { ...auth, query: place.name }
        : { ...auth, header: place.name, scheme: place.scheme },
  }
}

function settingsOf(
  { toolSettings }: OpenApiConfig,
  { id, name }: Operation,
): OpenApiConfig['toolSettings'][string] {
  const under = (key: string): object | undefined =>
    Object.hasOwn(toolSettings, key) ? toolSettings[key] : undefined
  return { ...under(id), ...under(name) }
}

function toolOf(source: string, config: OpenApiConfig, operation: Operation, userAgent: string): Tool {
  const { name, input, unchecked, template, accept, tokenPlace } = operation
  const {
    effect,
    description = operation.description,
    timeout = config.timeout,
    ...settings
  } = settingsOf(config, operation)
  const hasOwnUserAgent = template.parameters.some((each) => each.name.toLowerCase() === 'user-agent')
  return {
    ...settings,
    ...mergeFlowSettings(config, settings),
    name,
    description,
    input,
    timeout,
    ...(unchecked.length > 0 && { unchecked }),
    ...callsTo({
      source,
      template,
      effect,
      headers: {
        accept,
        ...(!hasOwnUserAgent && { 'user-agent': userAgent }),
        ...inLowerCase(config.headers),
      },
      ...authOf(config, tokenPlace),
      // The API may be a stranger's, so it is not told who asked.
      ownHeaders: ({ actionId }) => ({ 'idempotency-key': actionId }),
    }),
  }
}

/** A tool whose `bind` names no parameter is withheld, because the model could otherwise set what was meant to be bound. */
export function toolsOf(
  source: string,
  config: OpenApiConfig,
  { operations, others }: Operations,
  userAgent: string,
): { tools: Tool[]; problems: string[] } {
  const known = new Set([...others, ...operations.flatMap(({ id, name }) => [id, name])])
  const choices = operations.map(({ id, name }) => id || name)
  const problems = Object.keys(config.toolSettings)
    .filter((key) => !known.has(key))
    .map((key) =>
      `toolSettings: No operation is named ${quote(key)}. ${choices.length > MAX_CHOICES ? '' : suggest(key, choices)}`.trim(),
    )
  const tools = operations.flatMap((operation) => {
    const names = operation.template.parameters.map(({ argument }) => argument)
    const unknown = Object.keys(settingsOf(config, operation).bind ?? {}).find((key) => !names.includes(key))
    if (unknown === undefined) return [toolOf(source, config, operation, userAgent)]
    problems.push(
      `${operation.name} is left out, because it has no parameter ${quote(unknown)} to bind. ${suggest(unknown, names)}`,
    )
    return []
  })
  return { tools, problems }
}
