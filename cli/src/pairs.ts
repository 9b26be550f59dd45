import { quote } from '@turnkeep/contracts'
import { CommandError } from './exit.ts'

/** An argument such as `topic=tides`. The value may contain more equals signs. */
export function readPair(pair: string): [name: string, value: string] {
  const at = pair.indexOf('=')
  if (at < 1) throw new CommandError('usage', `Write ${quote(pair)} as NAME=VALUE.`)
  return [pair.slice(0, at), pair.slice(at + 1)]
}
