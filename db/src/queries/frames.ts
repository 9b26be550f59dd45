/** A frame is the part of a prompt that many model calls share. It is stored once, under its hash. */
import type { Frame } from '@turnkeep/contracts'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Sql } from '../tables.ts'

export async function storeFrame(tx: Writer, workspaceId: string, hash: string, frame: Frame): Promise<void> {
  await write(tx, (db) =>
    db
      .insertInto('frames')
      .values({ workspaceId, digest: hash, frame })
      .onConflict((conflict) => conflict.doNothing()),
  )
}

export async function findFrame(db: Sql, workspaceId: string, hash: string): Promise<Frame | undefined> {
  const query = db.selectFrom('frames').select('frame')
  return (await query.where((where) => where.and({ workspaceId, digest: hash })).executeTakeFirst())?.frame
}
