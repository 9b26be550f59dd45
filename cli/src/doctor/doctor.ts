/**
 * `turnkeep doctor`. If a server is running, it reports what the nodes say. Otherwise this process tests the config
 * itself.
 */
import { examineConfig } from '@turnkeep/gateway'
import { type LoadedConfig, loadConfig } from '../config/load.ts'
import { exitCodeOf, exitCodes } from '../exit.ts'
import { type ItemFlags, invocation } from '../flags.ts'
import { manualPage } from '../manual.ts'
import { connect, type Remote } from '../remote/connect.ts'
import { originOf } from '../serve/origin.ts'
import { jsonLine, printable, type Style, styled } from '../terminal/text.ts'
import { version } from '../version.ts'
import { checkByCalling } from './call.ts'
import { checkDataFolder, checkPostgres } from './database.ts'
import { type Finding, failureFinding, fromHealth, fromParts, makeFinding } from './finding.ts'
import { checkNodes } from './nodes.ts'

export interface DoctorFlags extends ItemFlags {
  call?: string | true
  config?: string
  databaseUrl?: string
}

const SERVER = { check: 'server', subject: 'gateway' } as const
const STYLES: Record<Finding['status'], Style> = { ok: 'dim', skip: 'dim', warn: 'bold', fail: 'red' }

async function* checkServer(
  { url, client }: Remote,
  loaded: LoadedConfig | undefined,
): AsyncGenerator<Finding> {
  const capabilities = await client.capabilities.get({}, { retryFor: 0 })
  const nodes = await client.nodes.list({}, { retryFor: 0 })
  yield fromHealth({ check: 'server', subject: url }, capabilities.turns)
  yield* fromParts(capabilities)
  // A healthy surface may still have a remark, such as a missing optional scope.
  const remarks =
    capabilities.surfaces.length > 0 ? (await client.surfaces.list({}, { retryFor: 0 })).items : []
  for (const surface of capabilities.surfaces) {
    const detail = surface.detail ?? remarks.find(({ name }) => name === surface.name)?.detail ?? null
    yield fromHealth({ check: 'connector', subject: surface.name }, { ...surface, detail })
  }
  for (const agent of capabilities.turns.status === 'ok' ? capabilities.agents : []) {
    // A problem with the agent's model has already been reported.
    if (!capabilities.models.some(({ detail }) => detail !== null && detail === agent.detail))
      yield fromHealth({ check: 'agent', subject: agent.name }, agent)
  }
  yield* checkNodes(nodes.items, loaded?.file ? { file: loaded.file, config: loaded.config } : undefined)
}

async function* checkLocally(loaded: LoadedConfig, dataDir: string): AsyncGenerator<Finding> {
  try {
    yield* fromParts(
      await examineConfig({ config: loaded.config, origin: originOf(loaded, dataDir) }, version),
    )
  } catch (error) {
    yield failureFinding({ check: 'config', subject: 'tools' }, error, 'Correct that key, or what it names.')
  }
  for (const subject of Object.keys(loaded.config.surfaces))
    yield makeFinding({ check: 'connector', subject }, 'skip', 'Only a running server connects it.')
}

async function* examine(flags: DoctorFlags): AsyncGenerator<Finding> {
  let loaded: LoadedConfig | undefined
  try {
    loaded = await loadConfig(flags.config)
    const { file } = loaded
    yield file
      ? makeFinding({ check: 'config', subject: file }, 'ok')
      : makeFinding({ check: 'config', subject: 'none' }, 'skip', 'There is no file here.')
  } catch (error) {
    yield failureFinding(
      { check: 'config', subject: flags.config ?? 'file' },
      error,
      `Correct it. ${manualPage('reference')} lists every key.`,
    )
  }
  if (flags.databaseUrl) yield await checkPostgres(flags.databaseUrl)
  yield* checkServerOrConfig(flags, loaded)
  if (loaded && flags.call) yield* await checkByCalling(loaded, flags.dataDir, flags.call)
}

async function* checkServerOrConfig(
  flags: DoctorFlags,
  loaded: LoadedConfig | undefined,
): AsyncGenerator<Finding> {
  try {
    yield* checkServer(await connect(flags), loaded)
    if (!flags.databaseUrl)
      yield makeFinding({ check: 'database', subject: 'the server’s' }, 'ok', 'The server reads it.')
    return
  } catch (error) {
    if (!(error instanceof Error) || exitCodeOf(error) === undefined) throw error
    const isDatabaseDown = 'code' in error && error.code === 'unavailable'
    if (isDatabaseDown)
      yield makeFinding(SERVER, 'fail', error.message, 'Start PostgreSQL, or mend the way to it.')
    else if (exitCodeOf(error) !== exitCodes.unreachable)
      yield makeFinding(SERVER, 'fail', error.message, 'Set TURNKEEP_TOKEN to the server’s own token.')
    else if (flags.url) yield makeFinding(SERVER, 'fail', error.message, 'Start it, or correct TURNKEEP_URL.')
    else
      yield makeFinding(
        SERVER,
        'skip',
        `None is running, so the rest is tried from here. "${invocation()} serve" starts one.`,
      )
  }
  if (!flags.databaseUrl && !flags.url) yield checkDataFolder(flags.dataDir)
  if (loaded && (loaded.file || !flags.url)) yield* checkLocally(loaded, flags.dataDir)
}

function format({ status, check, subject, detail, fix }: Finding): string {
  const lines = [...(detail?.split('\n') ?? []), ...(fix ? [`Fix: ${fix}`] : [])]
  const head = `${styled(STYLES[status], status.padEnd(4))}  ${check.padEnd(9)}  ${printable(subject)}`
  return `${[head, ...lines.map((line) => ' '.repeat(17) + printable(line))].join('\n')}\n`
}

export async function doctor(flags: DoctorFlags): Promise<void> {
  const counts = { ok: 0, skip: 0, warn: 0, fail: 0 }
  for await (const finding of examine(flags)) {
    counts[finding.status]++
    process.stdout.write(flags.json ? jsonLine(finding) : format(finding))
  }
  if (!flags.json) console.log(`\nFailures: ${counts.fail}. Warnings: ${counts.warn}.`)
  // A tool's module may have left a timer or a connection open.
  process.stdout.write('', () => process.exit(counts.fail > 0 ? exitCodes.setup : 0))
}
