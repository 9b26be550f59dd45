import type { Frame } from '@turnkeep/contracts'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Sql } from '../tables.ts'

export async function storeFrame(
  tx: Writer,
  workspaceId: string,
  digest: string,
  frame: Frame,
): Promise<void> {
  await write(tx, (db) =>
    db
      .insertInto('frames')
      .values({ workspaceId, digest, frame })
      .onConflict((conflict) => conflict.doNothing()),
  )
}

export async function findFrame(db: Sql, workspaceId: string, digest: string): Promise<Frame | undefined> {
  const query = db.selectFrom('frames').select('frame')
  return (await query.where((where) => where.and({ workspaceId, digest })).executeTakeFirst())?.frame
}
