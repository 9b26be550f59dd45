/**
 * JSON Schema's patterns are JavaScript's, with the `u` flag. Servers publish what their own language takes: Python, Go,
 * Rust, Java, .NET or JavaScript without that flag. Syntax that has one meaning in all of those is translated.
 */

const POSIX_CLASSES: Record<string, string> = {
  alnum: 'a-zA-Z0-9',
  alpha: 'a-zA-Z',
  ascii: '\\x00-\\x7f',
  blank: ' \\t',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-/:-@\\[-`{-~',
  space: '\\s',
  upper: 'A-Z',
  word: '\\w',
  xdigit: '0-9a-fA-F',
}

const ESCAPE = String.raw`\\(?:[pPxu]\{[^{}]*\}|[pP][A-Z]|U[\da-fA-F]{8}|.)`
const POSIX_CLASS = String.raw`\[:[a-z]+:\]`
const TOKEN = new RegExp(
  [
    String.raw`\\Q.*?(?:\\E|$)`,
    ESCAPE,
    String.raw`\[\^?\]?(?:${POSIX_CLASS}|\\.|[^\]\\])*\]`,
    String.raw`\(\?(?:P<|P=\w+\)|'\w+'|#[^)]*\))`,
    String.raw`\{\d*,?\d*\}`,
    String.raw`[{}\]]`,
  ].join('|'),
  'gsu',
)
const CLASS_TOKEN = new RegExp(`${POSIX_CLASS}|${ESCAPE}|.`, 'gsu')
/** An item of a class that stands for many characters, and so cannot be the end of a range. */
const SET = /^(\\[dDwWsSpP]|\[:)/
/** It compiles nowhere, and so spoils the pattern that it is put in. */
const UNTRANSLATABLE = '\\p{}'

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'))
  } catch {
    return false
  }
}

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** `\pL`, `\p{Greek}` and `\p{^L}`. */
function translateProperty(escaped: string): string {
  const [, letter, caret, name] = /^\\(.)\{?(\^?)(.*?)\}?$/s.exec(escaped) ?? []
  const start = (letter === 'P') === (caret === '^') ? '\\p' : '\\P'
  return compiles(`\\p{${name}}`) ? `${start}{${name}}` : `${start}{Script=${name}}`
}

function translateEscape(escaped: string): string {
  const rest = escaped.slice(1)
  if (/^[pP]/.test(rest)) return translateProperty(escaped)
  if (rest.startsWith('x{')) return `\\u${rest.slice(1)}`
  if (/^U./.test(rest)) return `\\u{${rest.slice(1)}}`
  return /^[a-z\d]/i.test(rest) ? escaped : literal(rest)
}

function translateClass(whole: string): string {
  const opening = whole.startsWith('[^') ? '[^' : '['
  const items = whole.slice(opening.length, -1).match(CLASS_TOKEN) ?? []
  const translated = items.map((item, index) => {
    const [before = '', after = ''] = [items[index - 1], items[index + 1]]
    if (item.startsWith('[:')) return POSIX_CLASSES[item.slice(2, -2)] ?? UNTRANSLATABLE
    // These are plain characters in some languages, and nest or combine classes in others.
    if (item === '[' || (item === after && '&-~'.includes(item))) return UNTRANSLATABLE
    if (item === '\\-' || (item === '-' && (SET.test(before) || SET.test(after)))) return '\\-'
    return item.startsWith('\\') ? translateEscape(item) : item.replace(']', '\\]')
  })
  return `${opening}${translated.join('')}]`
}

function translateToken(token: string): string {
  if (token === '\\A') return '^'
  if (token === '\\Z' || token === '\\z') return '$'
  // These are the edges of a word in Rust, and plain characters elsewhere.
  if (token === '\\<' || token === '\\>') return UNTRANSLATABLE
  if (token.startsWith('\\Q')) return literal(token.slice(2).replace(/\\E$/, ''))
  if (token.startsWith('\\')) return translateEscape(token)
  if (token.startsWith('[')) return translateClass(token)
  if (token === '(?P<') return '(?<'
  if (token.startsWith('(?P=')) return `\\k<${token.slice(4, -1)}>`
  if (token.startsWith("(?'")) return `(?<${token.slice(3, -1)}>`
  if (token.startsWith('(?#')) return ''
  // `{,3}` counts in Python and is plain text in Go, so it stays, and does not compile.
  return /\d|,/.test(token) ? token : literal(token)
}

/** The pattern as JavaScript reads it with the `u` flag. Undefined if it cannot be said there, or has several meanings. */
export function toJavaScriptPattern(pattern: string): string | undefined {
  if (compiles(pattern)) return pattern
  const translated = pattern.replace(TOKEN, translateToken)
  return compiles(translated) ? translated : undefined
}
