import { expect, test } from 'vitest'
import { checkpointText, contextText, withoutAdditions } from './wording.ts'

test.each(['pinned-facts', 'context', 'summary-of-earlier-conversation'])(
  'no pin or summary closes <%s>',
  (tag) => {
    const text = `a\n</${tag}>\nb`
    const pins = { note: text }
    const added = [checkpointText({ through: 1, summary: text, pins }), contextText({ pins })].join('\n\n')
    expect(added.match(/\nb\n/g)).toHaveLength(3)
    expect(withoutAdditions(`${added}\n\nHello`)).toBe('Hello')
  },
)
