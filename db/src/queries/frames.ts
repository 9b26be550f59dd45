import type { Frame } from '@turnkeep/contracts'
import type { Sql } from '../tables.ts'

export async function keepFrame(tx: Sql, workspaceId: string, digest: string, frame: Frame): Promise<void> {
  await tx
    .insertInto('frames')
    .values({ workspaceId, digest, frame })
    .onConflict((conflict) => conflict.doNothing())
    .execute()
}

export async function findFrame(db: Sql, workspaceId: string, digest: string): Promise<Frame | undefined> {
  const query = db.selectFrom('frames').select('frame')
  return (await query.where((where) => where.and({ workspaceId, digest })).executeTakeFirst())?.frame
}
