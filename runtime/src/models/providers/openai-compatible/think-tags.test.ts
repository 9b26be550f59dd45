import { expect, test } from 'vitest'
import { ThinkTagReader } from './think-tags.ts'

function shownOf(chunks: string[], habit = { omitsOpeningTag: false }, isCutOff = false) {
  const reader = new ThinkTagReader(habit)
  return chunks.map((chunk) => reader.read(chunk)).join('') + reader.end({ isCutOff })
}

/** Character by character, and in three chunks in every possible way. */
function* splitsOf(text: string) {
  yield [...text]
  for (let first = 0; first <= text.length; first++) {
    for (let second = first; second <= text.length; second++)
      yield [text.slice(0, first), text.slice(first, second), text.slice(second)]
  }
}

const outcomesOf = (text: string, omitsOpeningTag = false) => [
  ...new Set([...splitsOf(text)].map((chunks) => shownOf(chunks, { omitsOpeningTag }))),
]

test.each([
  ['<think>plan</think>Answer', 'Answer'],
  ['\n<think>\na < b </thin\n</think>\n\nAnswer', 'Answer'],
  ['<think></think><think>more</think> Answer', 'Answer'],
  ['</think>\nAnswer', 'Answer'],
  ['[THINK]plan[/THINK]Answer', 'Answer'],
  ['<thought>plan</thought>Answer', 'Answer'],
  ['<think>plan</think>Use <think>x</think>.', 'Use <think>x</think>.'],
  ['<think>a plan that never ends', ''],
])('%j shows %j, however it is split', (text, shown) => {
  expect(outcomesOf(text)).toEqual([shown])
  expect(outcomesOf(text, true)).toEqual([shown])
})

test.each([
  '  Indented',
  '<thin',
  '<b>Bold</b>',
  '[1, 2]',
  '<think> is a tag.',
  'It writes <think>x</think>.',
  'It ends with `</think>`.',
  'The log:\n```\n</think>\n```',
  '{"log":"a</think>"}',
])('%j is shown whole, however it is split', (text) => {
  expect(outcomesOf(text)).toEqual([text])
})

test('a model that omits the opening tag shows only what follows the closing one', () => {
  expect(outcomesOf('plan\n</think>\n\nAnswer', true)).toEqual(['Answer'])
  expect(shownOf(['a plan that is cut'], { omitsOpeningTag: true }, true)).toBe('')
})

test('the habit is learned from a lone closing tag, and unlearned from an answer without one', () => {
  const habit = { omitsOpeningTag: false }
  expect(() => shownOf(['plan</th', 'ink>Answer'], habit)).toThrow()
  expect(habit.omitsOpeningTag).toBe(true)
  expect(shownOf(['An', 'swer'], habit)).toBe('Answer')
  expect(habit.omitsOpeningTag).toBe(false)
  expect(shownOf(['plan</think>Answer'], habit)).toBe('Answer')
})

test('text is not held back once the server has sent reasoning apart from it', () => {
  const reader = new ThinkTagReader({ omitsOpeningTag: true })
  reader.sawReasoningElsewhere()
  expect(reader.read('An')).toBe('An')
})
