import { Predicate } from 'effect'

export type Schema = Record<string, unknown>

export const asSchema = (value: unknown): Schema => (Predicate.isObject(value) ? value : {})
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])

/** A key as one step of a reference. Half a surrogate pair cannot be encoded. */
export const toStep = (key: string): string =>
  encodeURIComponent(
    key
      .replace(/\p{Cs}/gu, '')
      .replaceAll('~', '~0')
      .replaceAll('/', '~1'),
  ).replaceAll('%24', '$')

/** Some authors leave a `%` unescaped. */
function fromStep(step: string): string {
  const key = step.replaceAll('~1', '/').replaceAll('~0', '~')
  try {
    return decodeURIComponent(key)
  } catch {
    return key
  }
}

/** What a reference such as `#/$defs/Name` leads to. Undefined for one that leads nowhere, or is of another form. */
export function resolveReference(root: unknown, reference: unknown): unknown {
  if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return undefined
  const keys = reference.split('/').slice(1).map(fromStep)
  return keys.reduce<unknown>(
    (at, key) => (Predicate.isObjectOrArray(at) && Object.hasOwn(at, key) ? Reflect.get(at, key) : undefined),
    root,
  )
}

/** Finds the target of a `$ref` in any part of `root`: by pointer, `$id` or anchor. It fetches nothing. */
export function createResolver(root: Schema): (from: Schema) => unknown {
  /** For each part, the nearest schema around it that has an `$id`, where its pointers start. */
  const resources = new Map<unknown, unknown>([[root, root]])
  const byId = new Map<string, unknown>()
  /** By name, wherever they stand. A name that two places define has null. */
  const definitions = new Map<string, unknown>()
  for (const [part, outer] of resources) {
    const { $id, id = $id, $anchor, $defs, definitions: olderDefs } = asSchema(part)
    const resource = typeof id === 'string' && !id.startsWith('#') ? part : outer
    resources.set(part, resource)
    if (typeof id === 'string') byId.set(id.replace(/#$/, ''), part)
    if (typeof $anchor === 'string') byId.set(`#${$anchor}`, part)
    for (const [name, schema] of Object.entries({ ...asSchema($defs), ...asSchema(olderDefs) }))
      definitions.set(name, definitions.has(name) ? null : schema)
    for (const inner of Object.values(Object(part)))
      if (Predicate.isObjectOrArray(inner)) resources.set(inner, resource)
  }
  return (from) => {
    const reference = String(from.$ref)
    const [base = '', pointer = ''] = reference.split('#')
    // A schema that was pasted into another keeps its definitions, and its references then miss them.
    const [, name] = /^#\/(?:\$defs|definitions)\/([^/]+)$/.exec(reference) ?? []
    return (
      resolveReference(base ? byId.get(base) : resources.get(from), `#${pointer}`) ??
      byId.get(reference) ??
      resolveReference(root, reference) ??
      (name && definitions.get(fromStep(name)))
    )
  }
}
