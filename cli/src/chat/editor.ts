/** A line editor that is fed its keys, so that its owner decides which prompt gets them. */
import { clearScreenDown, createInterface, type Interface, moveCursor } from 'node:readline'
import { PassThrough } from 'node:stream'
import { label } from '../terminal/events.ts'

export interface Editor {
  editor: Interface
  keys: PassThrough
  /** Takes the prompt and its line off the screen. */
  erase(): void
}

export function createEditor(speaker: string, onEmptyInterrupt: () => void): Editor {
  const { stdin, stdout } = process
  const setRawMode = (raw: boolean): unknown => stdin.setRawMode(raw)
  const keys = Object.assign(new PassThrough(), { setRawMode })
  const editor = createInterface({ input: keys, output: stdout, terminal: true, prompt: label(speaker) })
  editor.on('SIGINT', () => {
    if (editor.line === '') return onEmptyInterrupt()
    editor.write(null, { ctrl: true, name: 'e' })
    editor.write(null, { ctrl: true, name: 'u' })
  })
  return {
    editor,
    keys,
    erase() {
      const { rows } = editor.getCursorPos()
      moveCursor(stdout, 0, -rows)
      stdout.write('\r')
      clearScreenDown(stdout)
      // The editor would otherwise climb these rows again, over what is written meanwhile.
      Object.assign(editor, { prevRows: 0 })
    },
  }
}
