import { expect, test } from 'vitest'
import { check } from './checker.ts'
import { noObservations, type Observations } from './observations.ts'

function goodRun(): Observations {
  const events = () => [1, 2, 3].map((seq) => ({ seq, type: 'notice' }))
  const replies = ['re: m1.', 're: m2 done.', 're: m3 denied.']
  return {
    ...noObservations(),
    lines: [
      {
        name: 'a',
        accepted: ['m1', 'm2', 'm3'],
        doubtful: [],
        replies,
        followed: events(),
        transcript: events(),
      },
    ],
    kinds: new Map([
      ['m1', 'chat'],
      ['m2', 'refund'],
      ['m3', 'decline'],
    ]),
    prompts: [['m1'], ['m1', 'm2']],
    acts: [
      { what: 'approved', mark: 'm2' },
      { what: 'refund', mark: 'm2' },
    ],
  }
}

test('a good run has no violation', () => expect(check(goodRun())).toEqual([]))

test.for<[string, string, (seen: Observations) => unknown]>([
  ['lost', 'a missing reply', ({ lines }) => lines[0].replies.pop()],
  ['twice', 'a second reply', ({ lines }) => lines[0].replies.push('re: m1.')],
  ['order', 'swapped replies', ({ lines }) => lines[0].replies.reverse()],
  ['order', 'a prompt that skips a message', ({ prompts }) => prompts.push(['m1', 'm3'])],
  ['repeated', 'a second effect', ({ acts }) => acts.push(acts[1])],
  ['unapproved', 'an effect before its approval', ({ acts }) => acts.reverse()],
  ['dishonest', 'a success with no effect', ({ acts }) => acts.pop()],
  ['gap', 'a skipped event', ({ lines }) => lines[0].followed.splice(1, 1)],
  ['gap', 'an event that was taken back', ({ lines }) => lines[0].transcript.pop()],
  ['surprise', 'another conversation’s reply', ({ lines }) => lines[0].replies.push('re: m9.')],
  ['surprise', 'a draft that is left', ({ lines }) => lines[0].replies.push('A draft: re: ')],
  ['surprise', 'a call that failed', ({ lines }) => lines[0].replies.splice(1, 1, 're: m2 Error: no.')],
  ['stuck', 'unfinished work', ({ stuck }) => stuck.push('a delivery')],
])('the rule "%s" notices %s', ([rule, _, spoil]) => {
  const seen = goodRun()
  spoil(seen)
  expect(check(seen).map((violation) => violation.rule)).toEqual([rule])
})

test('an unknown outcome is a violation only in a rolling restart', () => {
  const seen = goodRun()
  seen.lines[0].replies[1] = 're: m2 unknown.'
  expect([check(seen).length, check(seen, { isGentle: true }).length]).toEqual([0, 1])
})
