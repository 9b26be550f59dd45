/**
 * The `url` file of a data folder. The file outlives its server, and any process may then take the port. So the
 * address counts only while the server has the kernel's lock on the file, which a killed process cannot leave behind.
 */
import { closeSync, openSync, readFileSync, renameSync } from 'node:fs'
import { createRequire } from 'node:module'
import { urlFile, writeTemporaryFile } from './local-server.ts'

/** The package ships no types. */
interface FileLocks {
  tryLock(fd: number, offset: number, length: number, options: { shared: boolean }): boolean
}

/** On Windows a lock also prevents reading, so there the locked range is past the end of the text. */
const [OFFSET, LENGTH] = process.platform === 'win32' ? [2 ** 20, 1] : [0, 0]

function tryLock(fd: number, shared: boolean): boolean {
  const locks: FileLocks = createRequire(import.meta.url)('fs-native-extensions')
  return locks.tryLock(fd, OFFSET, LENGTH, { shared })
}

/** Returns the function that withdraws the address. */
export function publishAddress(dataDir: string, url: string): () => void {
  const file = writeTemporaryFile(dataDir, url)
  const fd = openSync(file, 'r+')
  tryLock(fd, false)
  renameSync(file, urlFile(dataDir))
  return () => closeSync(fd)
}

/** Whether the data folder's server is running at this address now. */
export function isServing(dataDir: string, url: string): boolean {
  const fd = openSync(urlFile(dataDir), 'r')
  try {
    return readFileSync(fd, 'utf8').trim() === url && !tryLock(fd, true)
  } finally {
    closeSync(fd)
  }
}

/** A server that listens on every address is reached on loopback. */
export function reachableUrl(url: string): string {
  return url.replace('//0.0.0.0:', '//127.0.0.1:').replace('//[::]:', '//[::1]:')
}
