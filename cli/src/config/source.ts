/** A config file as parsed YAML that keeps its positions, so that a mistake can be reported with its line. */
import { SetupError } from '@turnkeep/contracts'
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
} from 'yaml'

export type Path = readonly (string | number)[]

export interface Source {
  file: string
  text: string
  document: Document
  lines: LineCounter
}

/** A mistake at an offset of the text. */
export interface Fault {
  offset: number
  path: Path
  message: string
}

const MAX_FAULTS_SHOWN = 10

export function parseSource(file: string, text: string): Source {
  const lines = new LineCounter()
  const options = { lineCounter: lines, merge: true, prettyErrors: false, logLevel: 'error' } as const
  return { file, text, lines, document: parseDocument(text, options) }
}

export function offsetOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0
}

export function keyOf({ key }: Pair): string {
  return isScalar(key) ? (key.source ?? String(key.value)) : '?'
}

/** The keys that lead to a node, from the ancestors that `visit` gives. */
export function pathOf(ancestors: readonly (Document | Node | Pair)[], node: unknown): Path {
  return ancestors.flatMap((ancestor, depth): Path => {
    if (isPair(ancestor)) return [keyOf(ancestor)]
    return isSeq(ancestor) ? [ancestor.items.indexOf(ancestors[depth + 1] ?? node)] : []
  })
}

/** The key's node and its value's node, following aliases and merges. */
function child(document: Document, parent: unknown, key: string | number): [unknown, unknown] | undefined {
  const node = isAlias(parent) ? parent.resolve(document) : parent
  if (isSeq(node))
    return node.items[Number(key)] ? [node.items[Number(key)], node.items[Number(key)]] : undefined
  if (!isMap(node)) return undefined
  const own = node.items.find((pair) => keyOf(pair) === String(key))
  if (own) return [own.key, own.value]
  const merged = node.items.find((pair) => keyOf(pair) === '<<')?.value
  return (isSeq(merged) ? merged.items : [merged]).map((map) => child(document, map, key)).find(Boolean)
}

/** The value at a path and its offset. For a key that is missing, the offset is that of its section. */
export function findNode({ document }: Source, path: Path): { offset: number; node: unknown } {
  let [offset, node]: [number, unknown] = [offsetOf(document.contents), document.contents]
  for (const key of path) {
    const found = child(document, node, key)
    if (!found) return { offset, node: undefined }
    offset = offsetOf(found[0])
    node = found[1]
  }
  return { offset, node: isAlias(node) ? node.resolve(document) : node }
}

/** Cuts a key that runs into its value, as in `{apiKey:secret}`, so that the message does not show the secret. */
function showKey(key: string | number): string {
  return String(key).replace(/([:=\n]).+/s, '$1…')
}

export function configError({ file, lines }: Source, faults: Fault[]): SetupError {
  const sentences = faults.slice(0, MAX_FAULTS_SHOWN).map(({ offset, path, message }) => {
    const key = path.length > 0 ? ` ${path.map(showKey).join('.')}:` : ''
    return `${file}:${lines.linePos(offset).line}:${key} ${message}`
  })
  if (faults.length > MAX_FAULTS_SHOWN)
    sentences.push(`${faults.length - MAX_FAULTS_SHOWN} more follow these.`)
  return new SetupError(sentences.join('\n'))
}
