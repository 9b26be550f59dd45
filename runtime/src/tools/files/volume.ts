/** Finds each call's folder under `builtin.files.root`. A marker file in the root shows whether all runtimes see the same disk. */
import { createHash, randomUUID } from 'node:crypto'
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { type MemoryAudience, principalId, type ToolContext, ToolRefusal } from '@turnkeep/contracts'
import type { SourceContext } from '../source.ts'
import { couldBeGranted, refuseOverlap, rootOf } from './boundaries.ts'
import { codeOf } from './failures.ts'
import { copyFolderOnce } from './first-copy.ts'

const MARKER = '.turnkeep-volume'
const SETTING = 'builtin.files.root'
const UNUSED = 'unused'
const NOT_SHARED =
  'The runtimes do not see the same files. Several runtimes need a shared volume: ' +
  `mount one at ${SETTING} on each of them.`

/** In 0.1.0, all of an agent's services kept their files in this one folder. */
const SHARED_FOLDER = 'workspace'

type Call = Pick<ToolContext, 'workspace' | 'agent' | 'audience' | 'scope' | 'principal'>

/** Gives the path of a call's folder, `ROOT/WORKSPACE/AGENT/SCOPE`, and makes the folder if need be. */
export type FolderOf = (call: Call) => Promise<string>

/** A channel's id or a service's name can be any text, so it is made safe, and a hash keeps similar ones apart. */
function folderNameOf(scope: MemoryAudience): string {
  const plain = scope.replaceAll(/[^\w-]/g, '-').slice(0, 64)
  if (/^(workspace|person:[0-9a-f-]{36})$/.test(scope)) return plain
  return `${plain}-${createHash('sha256').update(scope).digest('hex').slice(0, 24)}`
}

/** Those who used the shared folder start with a copy of it: services, and people signed in with a service's token. */
function inheritsSharedFolder(scope: MemoryAudience, { principal }: Call): boolean {
  // Each shared work item is a scope of its own, and a copy for every one of them would fill the disk.
  if (scope.startsWith('service:')) return !scope.startsWith('service:work:')
  return (
    scope === principalId(principal) && principal.kind === 'person' && principal.serviceToken !== undefined
  )
}

function refuseFailedCopy(error: unknown): never {
  throw new ToolRefusal(
    `The files in the agent's folder "${SHARED_FOLDER}" cannot be copied (${codeOf(error)}). ` +
      `An operator must check that folder under ${SETTING}.`,
  )
}

const readMarker = (root: string): Promise<string | undefined> =>
  readFile(join(root, MARKER), 'utf8').catch(() => undefined)

/** The marker is made by a hard link, which appears whole or not at all. If two nodes race, both read the winner's. */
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

/** `toolNames` are the tools that will use the folders. Nothing is made on disk until one of them runs. */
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
    // This only warns early. Each call checks again.
    await isShared(await readMarker(root)).catch(() => undefined)
  }

  function unusable(error: unknown): never {
    throw new ToolRefusal(
      `The agent's folder cannot be made (${codeOf(error)}). An operator must check ${SETTING}.`,
    )
  }

  return async (call) => {
    const marker = (await readMarker(root)) ?? (await makeMarker(root).catch(unusable))
    const shared = await isShared(marker).catch(() => {
      throw new ToolRefusal('The database could not be reached.', { retryable: true })
    })
    if (!shared) throw new ToolRefusal(NOT_SHARED)
    const scopesOfAgent = join(root, call.workspace, call.agent)
    const scope = call.scope ?? call.audience
    const folder = join(scopesOfAgent, folderNameOf(scope))
    if (inheritsSharedFolder(scope, call))
      await copyFolderOnce(join(scopesOfAgent, SHARED_FOLDER), folder).catch(refuseFailedCopy)
    await mkdir(folder, { recursive: true, mode: 0o700 }).catch(unusable)
    return folder
  }
}
