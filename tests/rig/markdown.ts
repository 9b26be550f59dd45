/** What must hold for the splitting of replies on every chat platform. */
import fc from 'fast-check'
import { expect, test } from 'vitest'

export interface Platform {
  split(markdown: string): string[]
  fits(part: string): boolean
  /** What a reader sees of code or of prose without marks. */
  shown(written: string): string
  /** How a fence with the language `ts` opens. */
  fence: string
  /** Matches what would ping someone or link to anything but the web or mail. */
  harm: RegExp
}

const seeded = { seed: 6, numRuns: 150 }
const FAMILY = '👨‍👩‍👧‍👦'

/** Greek letters stand for words, since no markup or escape has any. */
const words = (text: string) => text.replace(/[^α-ω]/g, '')

/** Runs of the given pieces, some long enough to need cutting. */
const runsOf = (...pieces: string[]) => {
  const unit = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 })
  const times = fc.oneof({ weight: 5, arbitrary: fc.constant(1) }, fc.integer({ min: 2, max: 500 }))
  const run = fc.tuple(unit, times).map(([parts, count]) => parts.join('').repeat(count))
  return fc.array(run, { maxLength: 14, size: 'max' }).map((runs) => runs.join(''))
}

const MARKUP = [
  ...['\n', '\n\n', ' ', '    ', '> ', '- ', '1. ', '# ', '#### ', '---', '- [x] ', '|', '\n|a|b|\n|-|-|\n'],
  ...['*', '**', '_', '~~', '\\', '[', ']', '(', ')', '<', '>', '&', '&lt;', '[^1]', '[^1]: '],
  ...['[a](http://a.example)', '![b](https://b.example)', ' https://c.example/d_e ', '😀', '\ud83d', 'word'],
]
const CODE = ['`', '``', '\n```\n', '\n```ts\n', '\n~~~\n']
const MENTIONS = [
  ...['@', 'everyone', 'here', '@here', '&#64;', '<!channel>', '<!subteam^S1>', '<@U1>', '<@&1>', '<@1>'],
  ...['](', '](http://a.example/', '](mailto:a@b.example)', '](steam://run)', '<steam://run>', '[here]'],
]

export function testSplitting({ split, fits, shown, fence, harm }: Platform): void {
  function expectSendable(parts: string[]) {
    expect(parts).not.toEqual([])
    for (const part of parts) {
      expect(fits(part), `a part of ${part.length} fits`).toBe(true)
      expect(part.trim()).not.toBe('')
      expect(part).not.toMatch(/\p{Surrogate}/u)
      expect(part.split('```').length % 2, 'fences balance').toBe(1)
    }
  }

  /** Checks that `parts` are `code` in order, less at most one line break at each cut. */
  function expectCode(parts: string[], code: string) {
    let rest = code
    for (const part of parts) {
      expect(part.startsWith(`${fence}\n`) && part.endsWith('\n```')).toBe(true)
      const piece = shown(part.slice(fence.length + 1, -4)).replaceAll('\u200b', '')
      expect(rest.slice(0, piece.length)).toBe(piece)
      rest = rest.slice(piece.length).replace(/^\n/, '')
    }
    expect(rest).toBe('')
  }

  test('whatever the Markdown, and wherever it breaks off, every part can be sent', () => {
    const property = fc.property(runsOf(...MARKUP, ...CODE, ...MENTIONS), fc.nat(), (text, end) => {
      expectSendable(split(text))
      expectSendable(split(text.slice(0, end % (text.length + 1))))
    })
    fc.assert(property, seeded)
  })

  test('no word is lost, doubled or moved, whatever markup surrounds it', () => {
    // Tables repeat their header.
    const markup = [...MARKUP.filter((piece) => !piece.includes('|')), ...CODE]
    const property = fc.property(runsOf(...markup, 'αβ', 'γδε ', ' `ζ` ', ' ~~η~~ ', 'ω. '), (text) => {
      expect(words(split(text).join(''))).toBe(words(text))
    })
    fc.assert(property, seeded)
  })

  test('plain prose comes out as it went in, less the space at each cut', () => {
    const prose = runsOf('word', ' so', '. It', '\nNext', '\n\n\nThen', ' & a', ' < b', ' (2)', 'a_b', FAMILY)
    const property = fc.property(prose, (text) => {
      let rest = `Start${text}`
      for (const written of split(rest)) {
        // A cut within a word can leave an underscore at the edge, where Discord needs an escape.
        const part = shown(written).replace(/^\\_|\\_$/g, '_')
        expect(rest.slice(0, part.length)).toBe(part)
        expect(part.replaceAll(FAMILY, '')).not.toMatch(/\p{Extended_Pictographic}/u)
        rest = rest.slice(part.length).trimStart()
      }
      expect(rest).toBe('')
    })
    fc.assert(property, seeded)
  })

  test('no emoji is cut, in prose, a style, a label or code', () => {
    const emoji = [FAMILY, '😀', '👍🏽', '🇩🇪', '🇯🇵', '1️⃣', '❤️', '🏴󠁧󠁢󠁳󠁣󠁴󠁿']
    const whole = new RegExp(emoji.join('|'), 'g')
    const frame = fc.constantFrom('a%', '> - **a%a**', '[%](http://a.example)', '`%`', '```\n%\n```')
    const unit = fc.array(fc.constantFrom(...emoji), { minLength: 1, maxLength: 4 })
    const property = fc.property(frame, unit, fc.nat(30), (around, some, shift) => {
      const run = some.join('').repeat(Math.ceil(4000 / some.join('').length))
      const parts = split(around.replace('%', 'x'.repeat(shift) + run))
      expect(parts.length).toBeGreaterThan(1)
      expectSendable(parts)
      expect(parts.flatMap((part) => part.match(whole) ?? []).join('')).toBe(run)
    })
    fc.assert(property, seeded)
  })

  test('a draft shows all of its words at every length as it grows', () => {
    const opening = `${'Some words. '.repeat(320)}\n\n`
    const reply = [
      '## α **β**\n\n1. *γ* [δ](https://a.example/b_c) `ε` 😀\n   - [x] ~~ζ~~',
      '> η ![θ](https://a.example/c.png)',
      '```ts ι\nκ < λ\n```',
      '| a | b |\n|---|--:|\n| μ | ν |',
      'ξ[^1]\n\n[^1]: ο',
    ].join('\n\n')
    for (let end = 0; end <= reply.length; end++) {
      const parts = split(opening + reply.slice(0, end))
      expectSendable(parts)
      expect(words(parts.join(''))).toBe(words(reply.slice(0, end)))
    }
  })

  test('code is kept exactly, also where it holds fences', () => {
    const property = fc.property(
      runsOf(...MARKUP.filter((piece) => !['\ud83d', '~~'].includes(piece)), '```', '@here'),
      (text) => {
        const code = `start${text}end`
        const parts = split(`~~~ts\n${code}\n~~~`)
        expectSendable(parts)
        expectCode(parts, code)
      },
    )
    fc.assert(property, seeded)
  })

  test('prose pings nobody and links nowhere odd, however it is pieced together', () => {
    const pieces = ['\n', ' ', '\n#### ', '**', '*', '[', '<', '>', '|', '\\', ...MENTIONS]
    const text = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((some) => `a${some.join('')}`)
    const property = fc.property(text, (markdown) => {
      // Indented code is code, and stays exact.
      for (const part of split(markdown)) expect(part.replace(/```[^`]*```/g, '')).not.toMatch(harm)
    })
    fc.assert(property, { ...seeded, numRuns: 4000 })
  })

  test('A 6,000-character code block with a long first line and emoji at the cuts', () => {
    // The shift moves each cut through every position within an emoji.
    for (let shift = 0; shift < 25; shift++) {
      const code = `${'x'.repeat(shift)}${FAMILY.repeat(400)}\n${'if (a < b && c) say("😀")\n'.repeat(62)}end`
      expect(code.length).toBeGreaterThan(6000)
      const parts = split(`\`\`\`ts\n${code}\n\`\`\``)
      expect(parts.length).toBeGreaterThan(1)
      expectSendable(parts)
      expectCode(parts, code)
      expect(parts.join().split(FAMILY)).toHaveLength(401)
    }
  })

  const many = (unit: string) => unit.repeat(50_000 / unit.length)
  test.each([
    ['nested quotes', `${many('> ')}αβ`],
    ['nested lists', `${many('- ')}αβ`],
    ['nested brackets', `${many('[')}αβ${many(']')}`],
    ['nested emphasis', `${many('*a **a ')}αβ${many(' a** a*')}`],
    ['nested images', `${'!['.repeat(3000)}αβ${'](http://a)'.repeat(3000)}`],
    ['a megabyte of brackets', `α${'['.repeat(2 ** 20)}β`],
    ['a megabyte of asterisks', `α${'*'.repeat(2 ** 20)}β`],
    ['one endless grapheme', `α${many('\u0301')}β`],
    ['an endless address', `[αβ](http://a.example/${many('&')})`],
    ['a long definition used often', `[a]: http://a.example/${many('b')}\n\n${many('[a] ')}αβ`],
    [
      'tables of missing cells',
      `${many(`${'|a'.repeat(250)}\n${'|-'.repeat(250)}\n${'a\n'.repeat(250)}\n`)}αβ`,
    ],
  ])('a reply of %s arrives, and stays in proportion', (_name, markdown) => {
    const parts = split(markdown)
    expectSendable(parts)
    expect(words(parts.join(''))).toBe('αβ')
    expect(parts.join('').length).toBeLessThan(6 * markdown.length)
  })
}
