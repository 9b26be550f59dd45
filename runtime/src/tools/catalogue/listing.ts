/**
 * The compact list that tells a model which tools it can search for. It has only their names, because it stands in the
 * system prompt, where a description that an outsider wrote does not belong.
 */
import { BYTES_PER_TOKEN } from '@turnkeep/contracts'
import { wordsOf } from './words.ts'

/** About what a line needs for its heading and a few words. */
const MIN_LINE_CHARS = 120
const OTHERS = 'Others'

/** Tools whose names begin with the same word, which is usually that of their source. */
function groupByPrefix(names: readonly string[], maxGroups: number): [heading: string, names: string[]][] {
  const groups = new Map<string, string[]>()
  for (const name of names) {
    const prefix = /^_*[^_]+_/.exec(name)?.[0] ?? name
    const group = groups.get(prefix) ?? []
    group.push(name)
    groups.set(prefix, group)
  }
  const largestFirst = [...groups].sort(([, a], [, b]) => b.length - a.length)
  const count = Math.min(maxGroups - 1, largestFirst.filter(([, group]) => group.length > 1).length)
  const named = largestFirst
    .slice(0, count)
    .map(([prefix, group]): [string, string[]] => [`${prefix}*`, group])
  const others = largestFirst.slice(count).flatMap(([, group]) => group)
  return others.length > 0 ? [...named, [OTHERS, others]] : named
}

/** The words in these names, the most frequent first. */
function topicsOf(names: readonly string[]): string[] {
  const counts = new Map<string, number>()
  for (const word of names.flatMap(wordsOf)) counts.set(word, (counts.get(word) ?? 0) + 1)
  return [...counts].sort(([, a], [, b]) => b - a).flatMap(([word]) => (/^\d+$/.test(word) ? [] : word))
}

function lineOf(heading: string, names: readonly string[], maxChars: number): string {
  const whole = `- ${names.join(', ')}`
  if (whole.length <= maxChars) return whole
  let line = `- ${heading}: ${names.length} tools, with words such as`
  const rests = heading === OTHERS ? names : names.map((name) => name.slice(heading.length - 1))
  for (const word of topicsOf(rests)) {
    if (line.length + 1 + word.length > maxChars) break
    line += ` ${word}`
  }
  return line
}

/** Small groups are listed whole, and large ones share the rest of the room. The order of `names` does not matter. */
export function listCompactly(names: readonly string[], maxTokens: number): string {
  let room = maxTokens * BYTES_PER_TOKEN
  const groups = groupByPrefix(names.toSorted(), Math.max(1, Math.floor(room / MIN_LINE_CHARS)))
  const lines = groups
    .sort(([, a], [, b]) => a.join().length - b.join().length)
    .map(([heading, group], index) => {
      const line = lineOf(heading, group, room / (groups.length - index) - 1)
      room -= line.length + 1
      return line
    })
  return lines.sort().join('\n')
}
