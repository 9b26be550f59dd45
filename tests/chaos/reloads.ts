/** Edits the config that all nodes read: first with a mistake, which must change nothing, and then to its next edition. */
import { until } from '../rig/until.ts'
import type { Run } from './run.ts'

/** Writes the config's file. `more` is added at its top level. */
export type WriteConfig = (edition: number, more?: object) => void

/** No other fault may begin until this resolves, because no node can start while the config has a mistake. */
export async function beginReload({ seen, nodes }: Run, write: WriteConfig) {
  await until('every node is up', () => nodes.every((node) => node.isUp()), 180_000)
  const refusals = nodes.map((node) => node.watchLog('The config was not reloaded'))
  write(0, { mistake: true })
  await until('a node refuses the edit', () => refusals.some(({ hasLogged }) => hasLogged()))

  const edition = seen.edition + 1
  const reloads = nodes.map((node) => node.watchLog('The config was reloaded'))
  write(edition)
  async function waitForAll() {
    const haveAll = () => reloads.every(({ hasLogged, wasRestarted }) => wasRestarted() || hasLogged())
    await until(`every node has loaded edition ${edition}`, haveAll, 120_000)
    seen.edition = edition
  }
  return { undone: waitForAll() }
}
