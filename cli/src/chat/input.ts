/** Where a chat's messages come from: a person at a prompt, or the lines of a pipe. */
import { clearScreenDown, createInterface, moveCursor } from 'node:readline'
import { PassThrough } from 'node:stream'
import { label } from '../terminal/events.ts'
import { createPastes } from './pastes.ts'

export interface Input {
  /** The next message, or undefined at the end. */
  read(): Promise<string | undefined>
  /** Takes the prompt off the screen. What is typed meanwhile waits for `show`. */
  hide(): void
  show(): void
  close(): void
}

const CTRL_C = '\x03'
const [MARK_PASTES, UNMARK_PASTES] = ['\x1b[?2004h', '\x1b[?2004l']

export function pipedInput(): Input {
  const reader = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })
  const lines = reader[Symbol.asyncIterator]()
  return {
    read: async () => (await lines.next()).value?.replace(/^\ufeff/, ''),
    hide() {},
    show() {},
    close() {
      reader.close()
      process.stdin.destroy()
    },
  }
}

/** `interrupt` is called for a Ctrl-C while the prompt is hidden. */
export function terminalInput(interrupt: () => void): Input {
  const { stdin, stdout } = process
  const pastes = createPastes()
  const setRawMode = (raw: boolean): unknown => stdin.setRawMode(raw)
  const keys = Object.assign(new PassThrough(), { setRawMode })
  const editor = createInterface({ input: keys, output: stdout, terminal: true, prompt: label('you') })
  const lines = editor[Symbol.asyncIterator]()
  let [visible, closed, typedAhead] = [false, false, '']

  /** One line at a time, as each Enter hides the prompt. */
  function deliver(): void {
    if (!visible || typedAhead === '') return
    const length = typedAhead.search(/[\r\n]/) + 1 || typedAhead.length
    const next = typedAhead.slice(0, length)
    typedAhead = typedAhead.slice(length)
    keys.write(next)
  }

  stdout.write(MARK_PASTES)
  process.once('exit', () => stdout.write(UNMARK_PASTES))
  stdin.setEncoding('utf8').on('data', (piece: string) => {
    const typed = pastes.keys(piece)
    if (!visible && typed.includes(CTRL_C)) {
      typedAhead = ''
      return interrupt()
    }
    typedAhead += typed
    deliver()
  })
  stdin.on('end', () => editor.close())
  editor.on('line', () => {
    visible = false
  })
  editor.on('SIGINT', () => {
    if (editor.line === '') return editor.close()
    editor.write(null, { ctrl: true, name: 'e' })
    editor.write(null, { ctrl: true, name: 'u' })
  })
  editor.on('SIGCONT', () => visible && editor.prompt(true))
  editor.on('close', () => {
    if (visible) stdout.write('\n')
    visible = false
    closed = true
    stdin.pause()
  })

  return {
    async read() {
      const { done, value } = await lines.next()
      if (done) return undefined
      if (value.trim()) stdout.write('\n')
      return pastes.expand(value)
    },
    hide() {
      if (!visible) return
      visible = false
      const { rows } = editor.getCursorPos()
      moveCursor(stdout, 0, -rows)
      stdout.write('\r')
      clearScreenDown(stdout)
      // The editor would otherwise climb these rows again, over what is written meanwhile.
      Object.assign(editor, { prevRows: 0 })
    },
    show() {
      if (visible || closed) return
      visible = true
      editor.prompt(true)
      deliver()
    },
    close: () => editor.close(),
  }
}
