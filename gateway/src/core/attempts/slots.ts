/** How one process shares its slots between workspaces, and between people and background work. */
import type { Fetch, TurnRow } from '@turnkeep/db'

export interface Load {
  slots: number
  workspaces: number
  running: readonly Pick<TurnRow, 'workspaceId' | 'lane'>[]
}

/** The slots that are kept free of background turns, and of a workspace that is over its share. */
const reserveOf = (slots: number): number => (slots < 2 ? 0 : Math.ceil(slots / 8))

/**
 * The next fetch, if there is room for one. A `fair` fetch skips the workspaces that have their share.
 * When it finds nothing, a `spare` one lets those use the slots that nobody else wants.
 */
export function planFetch(
  { slots, workspaces, running }: Load,
  pass: 'fair' | 'spare',
): Omit<Fetch, 'queue'> | undefined {
  const free = slots - running.length
  const share = Math.ceil(slots / workspaces)
  const counts = new Map<string, number>()
  for (const { workspaceId } of running) counts.set(workspaceId, (counts.get(workspaceId) ?? 0) + 1)
  const full = [...counts].filter(([, count]) => count >= share).map(([workspaceId]) => workspaceId)

  // One fetch may bring the jobs of a single workspace, so it is no larger than the busiest one's room.
  const busiest = Math.max(0, ...[...counts.values()].filter((count) => count < share))
  const spare = full.length > 0 ? free - reserveOf(slots) : 0
  const room = pass === 'fair' ? Math.min(free, share - busiest) : spare
  if (room <= 0) return undefined

  const backgroundRoom =
    slots - reserveOf(slots) - running.filter((turn) => turn.lane === 'background').length
  return {
    limit: backgroundRoom > 0 ? Math.min(room, backgroundRoom) : room,
    interactiveOnly: backgroundRoom <= 0,
    skipWorkspaces: pass === 'fair' ? full : [],
  }
}

/** Whether a turn may skip the queue. `fetching` slots are promised to a fetch that is under way, for any workspace. */
export function hasRoomFor(turn: Load['running'][number], load: Load, fetching: number): boolean {
  const { slots, workspaces, running } = load
  const countOf = (isLike: (other: typeof turn) => boolean): number =>
    running.filter(isLike).length + fetching
  const free = slots - running.length - fetching
  if (turn.lane === 'background' && countOf(({ lane }) => lane === 'background') >= slots - reserveOf(slots))
    return false
  return (
    free > 0 && countOf(({ workspaceId }) => workspaceId === turn.workspaceId) < Math.ceil(slots / workspaces)
  )
}
