/** The tools of the type `http`. */
import { type HttpToolConfig, messageOf, SetupError, type Tool } from '@turnkeep/contracts'
import { asList, asSchema } from '../../json-schema/references.ts'
import type { OpenSource } from '../source.ts'
import { compile } from '../validation.ts'
import { callsTo } from './calling.ts'
import { callHeaders, createSigner } from './headers.ts'
import { type Parameter, placeholdersOf, type RequestTemplate } from './request.ts'

const METHODS_WITHOUT_BODY = ['GET', 'HEAD', 'DELETE']

/** The URL is cut up as text, because parsing would escape its braces. */
function splitUrl(url: string): Pick<RequestTemplate, 'base' | 'path' | 'query'> {
  const [, base = '', path = '', query = ''] = /^(\w+:[/\\]*[^/?#]*)([^?#]*)\??([^#]*)/.exec(url.trim()) ?? []
  return { base, path, query }
}

function templateOf(
  name: string,
  { url, method, query, input, bind = {}, auth }: HttpToolConfig,
): RequestTemplate {
  const parts = splitUrl(url)
  if (placeholdersOf(parts.base.replace(/.*@/, '')).length > 0)
    throw new SetupError(
      `tools.${name}.url: A placeholder can stand in the path or the query, and not in the host.`,
    )
  const declared = Object.keys({ ...asSchema(input.properties), ...bind })
  const unknown = query.find((argument) => !declared.includes(argument))
  if (unknown !== undefined)
    throw new SetupError(`tools.${name}.query: "${unknown}" is not among the input’s properties.`)

  // Other braces are the URL's own text, as in a query that holds JSON or GraphQL.
  const inUrl = [
    ...placeholdersOf(parts.path).filter((each) => declared.includes(each) || /^[\w.-]+$/.test(each)),
    ...placeholdersOf(parts.query).filter((each) => declared.includes(each)),
  ]
  const hasBody = !METHODS_WITHOUT_BODY.includes(method)
  const parameters = [...new Set([...inUrl, ...(hasBody ? query : declared)])].map((argument): Parameter => {
    if (inUrl.includes(argument)) return { argument, name: argument, in: 'url' }
    const isObject = asSchema(asSchema(input.properties)[argument]).type === 'object'
    return { argument, name: argument, in: 'query', style: isObject ? 'deepObject' : 'form' }
  })
  return {
    ...parts,
    method,
    parameters,
    reserved: auth?.type === 'token' && auth.query ? [auth.query] : [],
    rest: hasBody ? 'body' : 'query',
    body: hasBody ? { format: 'json', contentType: 'application/json' } : undefined,
  }
}

/** Each placeholder of the path is a required argument, and a string unless the schema says otherwise. */
function withPathArguments(input: Tool['input'], { path, parameters }: RequestTemplate): Tool['input'] {
  const names = placeholdersOf(path).filter((name) => parameters.some((each) => each.name === name))
  if (names.length === 0) return input
  const strings = Object.fromEntries(names.map((name) => [name, { type: 'string' }]))
  return {
    ...input,
    properties: { ...strings, ...asSchema(input.properties) },
    required: [...new Set([...names, ...asList(input.required)])],
  }
}

function httpTool(name: string, config: HttpToolConfig): Tool {
  const {
    url: _url,
    query: _query,
    type: _type,
    method,
    headers,
    auth,
    secret,
    effect,
    ...definition
  } = config
  const signer = secret === undefined ? undefined : createSigner(`tools.${name}`, secret)
  const template = templateOf(name, config)
  return {
    ...definition,
    name,
    input: withPathArguments(config.input, template),
    ...callsTo({
      source: name,
      template,
      effect,
      headers,
      auth,
      isBodyOnly: method === 'POST',
      ownHeaders: (context, { url, body }) =>
        callHeaders(context, { method, url, body: body?.text ?? '' }, signer),
    }),
  }
}

export const openHttpTools: OpenSource = async ({ config }) => {
  const tools = Object.entries(config.tools).flatMap(([name, tool]) =>
    tool.type === 'http' ? [httpTool(name, tool)] : [],
  )
  for (const tool of tools) {
    try {
      compile(tool)
    } catch (error) {
      throw new SetupError(`tools.${tool.name}.input: This is no JSON Schema (${messageOf(error)}).`)
    }
  }
  return { tools: () => tools }
}
