/**
 * A node's dedicated connection. It has the advisory lock that shows the node to be alive, and carries heartbeats and
 * notifications.
 */
import type { Engine } from './engine.ts'
import { SCHEMA_VERSION } from './migrate.ts'

export interface Restrictions {
  /** The database was restored from a backup, and nobody has released the hold yet. */
  isHeld: boolean
  /** A newer node has migrated the schema past this one's. */
  isOutdated: boolean
}

export interface NodeSession {
  /** Renews the node's row, or inserts it again if the node was declared dead. It also checks for other nodes. */
  heartbeat(): Promise<void>
  /** As of the last heartbeat. */
  restrictions(): Restrictions
  /** Whether any other node may be listening. */
  hasPeers(): boolean
  /** Sends the payloads to the other nodes, in order. Each must be shorter than `MAX_NOTIFICATION_BYTES`. */
  notify(payloads: string[]): Promise<void>
  /**
   * Removes the other nodes that are dead by the database's clock, and returns their ids. It runs on this connection,
   * so that a node which has lost its own session cannot declare others dead.
   */
  removeDeadNodes(lease: Lease): Promise<string[]>
  /** Removes the node's own row. */
  leave(): Promise<void>
  close(): Promise<void>
}

export interface NodeSessionOptions {
  id: string
  role: string
  /** Also receives this node's own notifications. */
  onNotification(payload: string): void
  onEnd(): void
}

export interface Lease {
  /** A node whose lock has stayed free this long is dead. */
  unlockedMs: number
  /** A node whose heartbeat is this old is dead too. */
  silentMs: number
}

export const MAX_NOTIFICATION_BYTES = 8000

const DEADLINE_MS = 5000

const HEARTBEAT = `
  insert into turnkeep.nodes (id, role) values ($1, $2)
  on conflict (id) do update set heartbeat_at = now(), unlocked_at = null
  returning heartbeat_at::text as beat, exists (select from turnkeep.nodes where id <> $1) as company,
    exists (select from turnkeep.hold) as held,
    exists (select from turnkeep.migrations where version > ${SCHEMA_VERSION}) as outdated`

/**
 * A new node sends this once its row exists, so that a node which was alone learns of it before its next heartbeat.
 */
const HELLO = 'hello'

/**
 * A node whose lock is free gets `unlocked_at`, which its next heartbeat clears. `due` compares the heartbeat again
 * on the locked row, so a heartbeat that lands during this statement saves the node.
 *
 * A stalled server or network can deliver this statement long after its sender gave up on it, when every node looks
 * silent. So it removes nodes only if $4 is recent. $4 is the time of the last heartbeat whose answer the sender had
 * received. The sender's row would not do, since an equally delayed heartbeat may have just renewed it.
 */
const REMOVE_DEAD = `
  with seen as materialized (
    select id, heartbeat_at, unlocked_at, now() - heartbeat_at > $3 * interval '1 ms' as silent,
      pg_try_advisory_xact_lock(hashtextextended(id::text, 0)) as unlocked
    from turnkeep.nodes
    where id <> $1 and exists (select from turnkeep.nodes where id = $1)
      and now() - $4::timestamptz < $3 * interval '0.5 ms'
  ), due as materialized (
    select nodes.id, seen.silent or seen.unlocked_at is not null as dead
    from turnkeep.nodes join seen using (id, heartbeat_at)
    where seen.silent or seen.unlocked and coalesce(now() - seen.unlocked_at > $2 * interval '1 ms', true)
    for update of nodes skip locked
  ), noted as (
    update turnkeep.nodes set unlocked_at = now() where id in (select id from due where not dead)
  )
  delete from turnkeep.nodes where id in (select id from due where dead) returning id`

/** On the embedded database, the node that has locked the folder is the only one alive. */
const REMOVE_OTHERS = 'delete from turnkeep.nodes where id <> $1 returning id'

export async function openNodeSession(engine: Engine, node: NodeSessionOptions): Promise<NodeSession> {
  let hasPeers = false
  let greetings = 0
  let heartbeatAt: unknown
  let restrictions: Restrictions = { isHeld: false, isOutdated: false }
  function onNotification(payload: string): void {
    if (!payload.startsWith(HELLO)) node.onNotification(payload)
    else if (payload !== HELLO + node.id) [hasPeers, greetings] = [true, greetings + 1]
  }
  const session = await engine.openSession({ onNotification, onEnd: node.onEnd, deadlineMs: DEADLINE_MS })
  async function heartbeat(): Promise<void> {
    const before = greetings
    const { rows } = await session.query(HEARTBEAT, [node.id, node.role])
    heartbeatAt = rows[0]?.beat
    hasPeers = rows[0]?.company === true || greetings > before
    restrictions = { isHeld: rows[0]?.held === true, isOutdated: rows[0]?.outdated === true }
  }
  try {
    if (engine.shared) {
      // The server drops the session of a node that has frozen or been cut off. Until then it would keep
      // every notification that this node has not read.
      await session.query(`set idle_session_timeout = '15s'; listen turnkeep`)
    }
    // The lock is shared, so that an old session which the server has not yet dropped does not block the node's new
    // one.
    await session.query('select pg_advisory_lock_shared(hashtextextended($1, 0))', [node.id])
    await heartbeat()
    if (engine.shared) await session.query(`select pg_notify('turnkeep', $1)`, [HELLO + node.id])
  } catch (error) {
    await session.close()
    throw error
  }
  return {
    heartbeat,
    restrictions: () => restrictions,
    hasPeers: () => hasPeers,
    async notify(payloads) {
      await session.query(`select pg_notify('turnkeep', payload) from unnest($1::text[]) as payload`, [
        payloads,
      ])
    },
    async removeDeadNodes({ unlockedMs, silentMs }) {
      const { rows } = engine.shared
        ? await session.query(REMOVE_DEAD, [node.id, unlockedMs, silentMs, heartbeatAt])
        : await session.query(REMOVE_OTHERS, [node.id])
      return rows.map((row) => String(row.id))
    },
    leave: async () => void (await session.query('delete from turnkeep.nodes where id = $1', [node.id])),
    close: session.close,
  }
}
