/** Looks at a server as a node would find it, and changes nothing. */
import { SetupError } from '@turnkeep/contracts'
import type { Session } from '../engine.ts'
import { checkServer, SCHEMA_VERSION, schemaVersion } from '../migrate.ts'
import { postgresEngine } from './engine.ts'
import { describeUrl } from './settings.ts'
import { explainSetupFailure } from './setup-errors.ts'

export interface DatabaseFacts {
  description: string
  /** The stored schema's version, which is 0 in an empty database, and this program's. */
  schema: { stored: number; own: number }
  /** Which of `fsync`, `synchronous_commit` and `full_page_writes` are off. */
  unsafeSettings: string[]
}

const DEADLINE_MS = 5000

const UNSAFE = `select name from pg_settings
  where name in ('fsync', 'synchronous_commit', 'full_page_writes') and setting = 'off' order by name`
const MAY_CREATE = `select where has_database_privilege(current_database(), 'create')
  or (select count(*) from pg_namespace where nspname in ('turnkeep', 'turnkeep_queue')
    and has_schema_privilege(oid, 'create')) = 2`

/** Rejects with a `SetupError` if no node could start on it. */
export async function examineDatabase(url: string): Promise<DatabaseFacts> {
  const description = describeUrl(url)
  const engine = postgresEngine(url)
  let session: Session | undefined
  try {
    session = await engine.openSession({ deadlineMs: DEADLINE_MS })
    await checkServer(engine, session)
    if ((await session.query(MAY_CREATE)).rows.length === 0)
      throw new SetupError(
        `This user may create nothing in ${description}: grant it CREATE, or make it the owner.`,
      )
    const unsafeSettings = (await session.query(UNSAFE)).rows.map(({ name }) => String(name))
    return {
      description,
      schema: { stored: await schemaVersion(session), own: SCHEMA_VERSION },
      unsafeSettings,
    }
  } catch (error) {
    throw explainSetupFailure(error, description)
  } finally {
    await session?.close()
    await engine.close()
  }
}
