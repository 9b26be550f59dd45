import { ToolRefusal } from '@turnkeep/contracts'

export const IS_LINK = 'is or leads through a symbolic link, and links are not followed'

const MEANINGS: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'has a file where a folder is needed',
  EISDIR: 'is a folder',
  ELOOP: IS_LINK,
  ENXIO: 'is not a regular file',
  EACCES: 'has permissions that forbid this',
  EPERM: 'has permissions that forbid this',
  ENAMETOOLONG: 'has too long a name',
  ENOSPC: 'cannot be written, as the disk is full',
  EDQUOT: 'cannot be written, as the disk quota is used up',
  EROFS: 'is on a read-only disk',
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined
}

/** What is wrong with the path that a call names. The message follows that path in a sentence. */
export class PathProblem extends Error {}

/** Words a file system error with the path that the model gave, since the system's message would reveal the host's path. */
export function toRefusal(path: string, error: unknown): unknown {
  const refusal = (predicate: string): ToolRefusal => new ToolRefusal(`${JSON.stringify(path)} ${predicate}.`)
  if (error instanceof PathProblem) return refusal(error.message)
  const code = codeOf(error)
  return code?.startsWith('E') ? refusal(MEANINGS[code] ?? `cannot be used (${code})`) : error
}
