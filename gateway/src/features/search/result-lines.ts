import { truncate } from '@turnkeep/runtime'

/**
 * The first lines of a search tool's result that fit in `limit` characters, or else the start of the first. A longer
 * result would be stored as an artifact, where its memories and passages could not be withheld.
 */
export function linesThatFit(lines: readonly string[], limit: number): string[] {
  let room = limit + 1
  const fitting = lines.filter((line) => {
    room -= line.length + 1
    return room >= 0
  })
  return fitting.length > 0 ? fitting : lines.slice(0, 1).map((line) => truncate(line, limit))
}
