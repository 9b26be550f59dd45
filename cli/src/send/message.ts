import { buffer } from 'node:stream/consumers'
import { decodeText } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'

async function readInput(): Promise<string> {
  const decoded = decodeText(await buffer(process.stdin))
  if (typeof decoded === 'string') return decoded.replace(/\r?\n$/, '')
  throw new CommandError('usage', `Line ${decoded.badLine} of standard input is not UTF-8 text: convert it.`)
}

/** Standard input is left alone unless it is asked for, as a caller may hold it open and never write. */
export async function readMessage(words: string[], mayBeEmpty: boolean): Promise<string> {
  const dash = words.indexOf('-')
  let text = words.join(' ')
  if (dash >= 0) {
    const parts = [words.slice(0, dash).join(' '), await readInput(), words.slice(dash + 1).join(' ')]
    text = parts.filter(Boolean).join('\n\n')
  } else if (words.length === 0 && !mayBeEmpty && !process.stdin.isTTY) {
    text = await readInput()
  }
  if (mayBeEmpty || text.trim() !== '') return text
  throw new CommandError('usage', 'There is no message: give it as an argument, or on standard input.')
}
