/** Where a chat's messages come from: a person at a prompt, or the lines of a pipe. */
import { clearScreenDown, createInterface, type Interface, moveCursor } from 'node:readline'
import { PassThrough } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { label } from '../terminal/events.ts'
import { createPastes } from './pastes.ts'

interface Editor {
  editor: Interface
  keys: PassThrough
  /** Takes the prompt and its line off the screen. */
  erase(): void
}

/** A line editor that reads from its own stream of keys, so that `terminalInput` decides which prompt gets a key. */
function createEditor(speaker: string, onEmptyInterrupt: () => void): Editor {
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
      // The editor would otherwise move up by these rows again, and overwrite what was written meanwhile.
      Object.assign(editor, { prevRows: 0 })
    },
  }
}

export interface Input {
  /** The next message, or undefined at the end. */
  read(): Promise<string | undefined>
  /** Reads one line at a separate prompt. It takes only what is typed after that prompt has appeared. */
  ask?: ((speaker: string, signal: AbortSignal) => Promise<string>) | undefined
  /** Takes the prompt off the screen. What is typed meanwhile waits for `show`. */
  hide(): void
  show(): void
  /** Writes above the prompt of an open `ask`. */
  above(write: () => void): void
  close(): void
}

/**
 * `ask` waits until no key was pressed for this long, since someone who is still typing has not seen the question.
 */
const MIN_IDLE_MS = 600
const CTRL_C = '\x03'
const [MARK_PASTES, UNMARK_PASTES] = ['\x1b[?2004h', '\x1b[?2004l']

export function pipedInput(): Input {
  const reader = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })
  const lines = reader[Symbol.asyncIterator]()
  return {
    read: async () => (await lines.next()).value?.replace(/^\ufeff/, ''),
    hide() {},
    show() {},
    above: (write) => write(),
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
  const { editor, keys, erase } = createEditor('you', () => editor.close())
  const lines = editor[Symbol.asyncIterator]()
  let [visible, closed, typedAhead] = [false, false, '']
  let asking: Editor | undefined
  let lastKeyAt = 0

  /** Feeds the editor what was typed ahead. It feeds one line at a time, as each Enter hides the prompt. */
  function feedEditor(): void {
    if (!visible || typedAhead === '') return
    const length = typedAhead.search(/[\r\n]/) + 1 || typedAhead.length
    const next = typedAhead.slice(0, length)
    typedAhead = typedAhead.slice(length)
    keys.write(next)
  }

  function hide(): void {
    if (visible) erase()
    visible = false
  }

  stdout.write(MARK_PASTES)
  process.once('exit', () => stdout.write(UNMARK_PASTES))
  stdin.setEncoding('utf8').on('data', (piece: string) => {
    const typed = pastes.keys(piece)
    lastKeyAt = performance.now()
    if (asking) return void asking.keys.write(typed)
    if (!visible && typed.includes(CTRL_C)) {
      typedAhead = ''
      return interrupt()
    }
    typedAhead += typed
    feedEditor()
  })
  stdin.on('end', () => editor.close())
  editor.on('line', () => {
    visible = false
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
    hide,
    async ask(speaker, signal) {
      hide()
      do await sleep(MIN_IDLE_MS / 3, undefined, { signal })
      while (performance.now() - lastKeyAt < MIN_IDLE_MS)
      const askEditor = createEditor(speaker, interrupt)
      asking = askEditor
      return new Promise((resolve, reject) => {
        function end(settle: () => void): void {
          if (asking !== askEditor) return
          asking = undefined
          signal.removeEventListener('abort', onAbort)
          askEditor.erase()
          askEditor.editor.close()
          stdin.setRawMode(true)
          settle()
        }
        const onAbort = (): void => end(() => reject(signal.reason))
        signal.addEventListener('abort', onAbort)
        askEditor.editor.once('close', () => end(() => resolve('/quit')))
        askEditor.editor.once('line', (line) =>
          end(() => {
            stdout.write('\n')
            resolve(pastes.expand(line))
          }),
        )
        askEditor.editor.prompt()
      })
    },
    above(write) {
      asking?.erase()
      write()
      asking?.editor.prompt(true)
    },
    show() {
      if (visible || closed) return
      visible = true
      editor.prompt(true)
      feedEditor()
    },
    close: () => editor.close(),
  }
}
