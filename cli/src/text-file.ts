import { readFileSync } from 'node:fs'
import { fileErrorReason, SetupError, textOfFile } from '@turnkeep/contracts'

export function readTextFile(file: string): string {
  let bytes: Uint8Array
  try {
    bytes = readFileSync(file)
  } catch (error) {
    throw new SetupError(`Cannot read ${file}: ${fileErrorReason(error)}.`)
  }
  return textOfFile(file, bytes)
}
