import type { Principal } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'
import type { Stopping } from '../background/work.ts'

/** `by` is the sender's whole authority. */
export interface Invocation extends Stopping {
  /** The conversation's turns that have not ended, in order. */
  open: readonly TurnRow[]
  sender: Principal
  /** The command's own turn. */
  turnId: string
  /** The word after the command's name, in lower case. */
  argument: string | undefined
}

export interface Command {
  summary: string
  /** For a command that can be followed by one word. With a word that does not match, the message is no command. */
  argument?: { pattern: RegExp; description: string }
  /** Returns the reply, or null if the command's turn has to be run by a runtime, as for `/compact`. */
  run(invocation: Invocation): Promise<string | null>
}

export const NOT_YOURS = 'Only whoever began this, or an operator, can do that.'

export const countOf = (amount: number, noun: string): string =>
  `${Math.round(amount).toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`
