import { useState } from 'react'
import { t } from '../text/index.ts'

interface Write {
  isPending: boolean
  error: Error | null
}

/**
 * The version that a form's change names: the one at which it opened, so that it overwrites nothing unseen.
 * Once the reader has been told of a newer one, saving again names that.
 */
export function useVersion(current: number, { isPending, error }: Write): { version: number; write: Write } {
  const [known, setKnown] = useState({ version: current, error })
  const isOvertaken = error !== null && 'code' in error && error.code === 'conflict'
  if (isOvertaken && current !== known.version && error !== known.error) setKnown({ version: current, error })
  const wasOvertaken = error !== null && error === known.error
  return {
    version: known.version,
    write: { isPending, error: wasOvertaken ? new Error(t.board.overtaken) : error },
  }
}
