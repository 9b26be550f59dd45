import {
  type BackupHeader,
  type DatabaseLocation,
  openDatabase,
  type RestoreOptions,
  restoreDatabase,
} from '@turnkeep/db'
import { createSealer, type SecretKeys } from '../../access/sealing.ts'
import { resealAll } from './resealing.ts'

interface Options extends Omit<RestoreOptions, 'onKeysUsed'> {
  secretKeys: SecretKeys | undefined
  /** Called before anything is changed, if the keys do not open some of the backup's credentials. */
  onUnreadable(count: number): void
}

/** Restores a backup, without those of its credentials that the keys do not open. */
export async function restoreBackup(
  location: DatabaseLocation,
  { secretKeys, onUnreadable, ...options }: Options,
): Promise<BackupHeader> {
  const sealer = secretKeys && createSealer(secretKeys)
  let unreadable = 0
  function onKeysUsed(keyIds: string[]): void {
    unreadable = keyIds.filter((id) => !sealer?.keyIds.includes(id)).length
    if (unreadable > 0) onUnreadable(unreadable)
  }
  const header = await restoreDatabase(location, { ...options, onKeysUsed })
  if (unreadable === 0) return header
  const database = await openDatabase(location, () => {})
  await resealAll(database.sql, sealer, { mayDrop: true }).finally(database.close)
  return header
}
