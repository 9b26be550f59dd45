/** Where a chat's messages come from: a person at a prompt, or the lines of a pipe. */
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { createEditor, type Editor } from './editor.ts'
import { createPastes } from './pastes.ts'

export interface Input {
  /** The next message, or undefined at the end. */
  read(): Promise<string | undefined>
  /** One line at a prompt of its own. It takes only what is typed after that prompt has appeared. */
  ask?: ((speaker: string, signal: AbortSignal) => Promise<string>) | undefined
  /** Takes the prompt off the screen. What is typed meanwhile waits for `show`. */
  hide(): void
  show(): void
  /** Writes above the prompt of an `ask` that is open. */
  above(write: () => void): void
  close(): void
}

/** Someone who is still typing a message has not seen the question. */
const QUIET_MS = 600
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

  /** One line at a time, as each Enter hides the prompt. */
  function deliver(): void {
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
    deliver()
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
      do await sleep(QUIET_MS / 3, undefined, { signal })
      while (performance.now() - lastKeyAt < QUIET_MS)
      const own = createEditor(speaker, interrupt)
      asking = own
      return new Promise((resolve, reject) => {
        function end(settle: () => void): void {
          if (asking !== own) return
          asking = undefined
          signal.removeEventListener('abort', withdraw)
          own.erase()
          own.editor.close()
          stdin.setRawMode(true)
          settle()
        }
        const withdraw = (): void => end(() => reject(signal.reason))
        signal.addEventListener('abort', withdraw)
        own.editor.once('close', () => end(() => resolve('/quit')))
        own.editor.once('line', (line) =>
          end(() => {
            stdout.write('\n')
            resolve(pastes.expand(line))
          }),
        )
        own.editor.prompt()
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
      deliver()
    },
    close: () => editor.close(),
  }
}
