/**
 * Keeps pasted lines from the line editor, which would send each as a message. The editor gets a short placeholder,
 * and `expand` puts the paste back when the person presses Enter.
 */
import { printable } from '../terminal/text.ts'

const [START, END] = ['\x1b[200~', '\x1b[201~']
const MAX_INLINE_CHARS = 500

export interface Pastes {
  /** Returns the keys in a piece of terminal input, with each paste replaced by its placeholder. */
  keys(piece: string): string
  expand(line: string): string
}

export function createPastes(): Pastes {
  const kept = new Map<string, string>()
  let unread = ''

  function placeholderFor(pasted: string): string {
    const text = pasted.replace(/\r\n?/g, '\n').replace(/\n$/, '')
    if (text.length <= MAX_INLINE_CHARS && !/[\n\t]/.test(text)) return printable(text)
    const lines = text.split('\n').length
    const name = `[paste ${kept.size + 1}: ${lines > 1 ? `${lines} lines` : `${text.length} characters`}]`
    kept.set(name, text)
    return name
  }

  /**
   * Detects a paste on a terminal that does not mark pastes: several lines arrive at once, which typing never does.
   */
  function replaceUnmarkedPaste(text: string): string {
    if (!/[\r\n][^\r\n]/.test(text) || /(?![\r\n\t])\p{Cc}/u.test(text)) return text
    return placeholderFor(text) + (/[\r\n]$/.test(text) ? '\r' : '')
  }

  return {
    keys(piece) {
      unread += piece
      let keys = ''
      for (let start = unread.indexOf(START); start >= 0; start = unread.indexOf(START)) {
        const end = unread.indexOf(END, start)
        if (end < 0) return keys
        keys += unread.slice(0, start) + placeholderFor(unread.slice(start + START.length, end))
        unread = unread.slice(end + END.length)
      }
      const last = unread.lastIndexOf('\x1b')
      const whole = last >= 0 && START.startsWith(unread.slice(last)) ? last : unread.length
      keys += replaceUnmarkedPaste(unread.slice(0, whole))
      unread = unread.slice(whole)
      return keys
    },
    expand: (line) => line.replace(/\[paste \d+: \d+ \w+\]/g, (name) => kept.get(name) ?? name),
  }
}
