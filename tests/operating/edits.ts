import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Api } from '../rig/api.ts'
import type { spawnNode } from '../rig/processes.ts'
import { until } from '../rig/until.ts'

export type Node = Awaited<ReturnType<typeof spawnNode>>

/** Does something that makes the node read its config, and gives what it logged up to its verdict. */
export async function reloadBy(node: Node, act: () => unknown) {
  const from = node.logs().length
  act()
  const since = () => node.logs().slice(from)
  await until('the node has read its config', () => since().some(({ msg }) => /^The config was/.test(msg)))
  return since()
}

export const edit = (node: Node, content: object | string, file = 'turnkeep.yaml') =>
  reloadBy(node, () =>
    writeFileSync(join(node.cwd, file), typeof content === 'string' ? content : JSON.stringify(content)),
  )

export const configAlert = async (api: Api, about: string) =>
  (await api.ok('GET', '/alerts')).items.find(({ kind, target }) => kind === 'config' && target === about)
