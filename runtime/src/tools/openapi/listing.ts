/** Lists a document's operations, names them, and applies the config's filter. */
import { fitsWildcard, type OpenApiConfig, type OperationFilter, quote } from '@turnkeep/contracts'
import { asList, asSchema, type Schema } from '../../json-schema/references.ts'
import { type Namespace, nameOf } from '../mcp/names.ts'
import { asText, type Document, follow, Unusable } from './document.ts'

/** TRACE is left out, because its answer repeats the request's credentials. */
const METHODS = ['get', 'head', 'post', 'put', 'patch', 'delete', 'options']

export interface ListedOperation {
  /** The tool's name. */
  name: string
  /** Its `operationId`, which may be empty or shared with others. */
  id: string
  method: string
  path: string
  pathItem: Schema
  operation: Schema
}

type Unnamed = Omit<ListedOperation, 'name'>

function counted(texts: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>()
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1)
  return counts
}

/** `GET /pets/{id}` with no id is `get_pets_id`. With an id that another has too, it is `ID_get_pets_id`. */
function fallbackOf({ id, method, path }: Unnamed): string {
  return [id, method.toLowerCase(), ...(path.match(/[A-Za-z\d]+/g) ?? [])].filter(Boolean).join('_')
}

/** No name depends on the order of the document or on the filter, so a rule keeps meaning the same operation. */
function withNames(all: readonly Unnamed[], namespace: Namespace): ListedOperation[] {
  const ids = counted(all.map(({ id }) => id))
  const hasOwnId = ({ id }: Unnamed): boolean => id !== '' && ids.get(id) === 1
  const wanted = counted(all.map((each) => (hasOwnId(each) ? each.id : fallbackOf(each))))
  const labels = all.map((each) => {
    if (hasOwnId(each)) return each.id
    return wanted.get(fallbackOf(each)) === 1 ? fallbackOf(each) : `${each.method.toLowerCase()} ${each.path}`
  })
  return all.map((each, index) => ({ ...each, name: nameOf(namespace, labels[index] ?? '', labels) }))
}

/** `problems` has a sentence for each path that could not be read. */
export function listOperations(
  document: Document,
  namespace: Namespace,
): { operations: ListedOperation[]; problems: string[] } {
  const problems: string[] = []
  const all = Object.entries(asSchema(document.root.paths)).flatMap(([path, given]): Unnamed[] => {
    if (path.startsWith('x-')) return []
    try {
      const pathItem = follow(document, given)
      return Object.entries(pathItem)
        .filter(([key]) => METHODS.includes(key.toLowerCase()))
        .map(([key, part]) => {
          const operation = follow(document, part)
          return {
            id: asText(operation.operationId).trim(),
            method: key.toUpperCase(),
            path,
            pathItem,
            operation,
          }
        })
    } catch (error) {
      if (!(error instanceof Unusable)) throw error
      problems.push(`The path ${quote(path)} is left out. ${error.message}`)
      return []
    }
  })
  return { operations: withNames(all, namespace), problems }
}

const hasTag = ({ operation }: ListedOperation, tag: string): boolean =>
  asList(operation.tags).some((each) => asText(each).toLowerCase() === tag.toLowerCase())

const hasName = ({ id, name }: ListedOperation, pattern: string): boolean =>
  fitsWildcard(pattern, name) || (id !== '' && fitsWildcard(pattern, id))

function fits(operation: ListedOperation, { tags, operations }: OperationFilter): boolean {
  return (
    tags.some((tag) => hasTag(operation, tag)) || operations.some((pattern) => hasName(operation, pattern))
  )
}

export type Filters = Pick<OpenApiConfig, 'include' | 'exclude'>

export function isSelected(operation: ListedOperation, { include, exclude }: Filters): boolean {
  return (!include || fits(operation, include)) && !(exclude && fits(operation, exclude))
}

/** A sentence for each tag or name that matches nothing, and so is probably misspelt. */
export function findUnmatchedFilters(all: readonly ListedOperation[], filters: Filters): string[] {
  return (['include', 'exclude'] as const).flatMap((key) => {
    const { tags = [], operations = [] } = filters[key] ?? {}
    return [
      ...tags
        .filter((tag) => !all.some((each) => hasTag(each, tag)))
        .map((tag) => `${key}.tags: No operation has the tag ${quote(tag)}.`),
      ...operations
        .filter((pattern) => !all.some((each) => hasName(each, pattern)))
        .map((pattern) => `${key}.operations: No operation is named ${quote(pattern)}.`),
    ]
  })
}
