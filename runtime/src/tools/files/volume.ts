/** The root that holds every agent's folders. A marker in it tells whether all runtimes see the same one. */
import { createHash, randomUUID } from 'node:crypto'
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { type Audience, type ToolContext, ToolRefusal } from '@turnkeep/contracts'
import type { SourceContext } from '../source.ts'
import { couldBeGranted, refuseOverlap, rootOf } from './boundaries.ts'
import { codeOf } from './failures.ts'

const MARKER = '.turnkeep-volume'
const SETTING = 'builtin.files.root'
const UNUSED = 'unused'
const NOT_SHARED =
  'The runtimes do not see the same files. Several runtimes need a shared volume: ' +
  `mount one at ${SETTING} on each of them.`

/** Gives the path of a call's folder, which it makes if need be. */
export type FolderOf = (call: Pick<ToolContext, 'workspace' | 'agent' | 'audience'>) => Promise<string>

/** A channel's id is a surface's text, so it is never a name as it stands. */
function nameOf(audience: Audience): string {
  const plain = audience.replaceAll(/[^\w-]/g, '-').slice(0, 64)
  if (/^(workspace|person:[0-9a-f-]{36})$/.test(audience)) return plain
  return `${plain}-${createHash('sha256').update(audience).digest('hex').slice(0, 24)}`
}

const readMarker = (root: string): Promise<string | undefined> =>
  readFile(join(root, MARKER), 'utf8').catch(() => undefined)

/** A link appears whole or not at all, and of two nodes that make one, one wins. */
async function makeMarker(root: string): Promise<string> {
  await mkdir(root, { recursive: true, mode: 0o700 })
  const id = randomUUID()
  const draft = join(root, `${MARKER}-${id}`)
  try {
    await writeFile(draft, id, { flush: true })
    await link(draft, join(root, MARKER))
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error
  } finally {
    await rm(draft, { force: true })
  }
  return readFile(join(root, MARKER), 'utf8')
}

/** `toolNames` are those that will work in the folders. Nothing is made on disk until one does. */
export async function openVolume(context: SourceContext, toolNames: readonly string[]): Promise<FolderOf> {
  const root = rootOf(context)
  let wasShared: boolean | undefined

  async function isShared(marker: string | undefined): Promise<boolean> {
    const peers = await context.compareWithPeers(SETTING, marker ?? UNUSED)
    // A peer may have made the marker meanwhile.
    const own = marker ?? (await readMarker(root))
    const shared = peers.every((peer) => peer === UNUSED || peer === own)
    if (shared !== wasShared) {
      if (!shared) context.log('warn', NOT_SHARED)
      context.alert(SETTING, shared ? null : NOT_SHARED)
    }
    wasShared = shared
    return shared
  }

  if (couldBeGranted(context.config, toolNames)) {
    refuseOverlap(context)
    // Only an early warning: each call asks again.
    await isShared(await readMarker(root)).catch(() => undefined)
  }

  function unusable(error: unknown): never {
    throw new ToolRefusal(
      `The agent's folder cannot be made (${codeOf(error)}). An operator must check ${SETTING}.`,
    )
  }

  return async ({ workspace, agent, audience }) => {
    const marker = (await readMarker(root)) ?? (await makeMarker(root).catch(unusable))
    const shared = await isShared(marker).catch(() => {
      throw new ToolRefusal('The database could not be reached.', { retryable: true })
    })
    if (!shared) throw new ToolRefusal(NOT_SHARED)
    const folder = join(root, workspace, agent, nameOf(audience))
    await mkdir(folder, { recursive: true, mode: 0o700 }).catch(unusable)
    return folder
  }
}
