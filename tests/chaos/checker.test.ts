import { expect, test } from 'vitest'
import { check } from './checker.ts'
import { type Kind, noObservations, type Observations, type Workspace } from './observations.ts'

const message = (kind: Kind, workspace: Workspace = 'default', edition = 1) => ({ kind, workspace, edition })
const due = (second: string, status: string, times = 1) => ({
  dueAt: `2027-01-01T00:00:${second}Z`,
  status,
  times,
})

function goodRun(): Observations {
  const events = () => [1, 2, 3].map((seq) => ({ seq, type: 'notice' }))
  const replies = ['re: m1.', 're: m2 done.', 're: m3 denied.']
  return {
    ...noObservations(),
    lines: [
      {
        name: 'a',
        way: 'chat',
        accepted: ['m1', 'm2', 'm3'],
        doubtful: [],
        replies,
        followed: events(),
        transcript: events(),
      },
      {
        name: 'b',
        way: 'webhook',
        conversationId: 'b',
        accepted: ['m4', 'm5'],
        doubtful: [],
        replies: ['re: m4.', 're: m5.'],
      },
    ],
    messages: new Map([
      ['m1', message('chat')],
      ['m2', message('refund', 'default', 2)],
      ['m3', message('decline')],
      ['m4', message('chat', 'second')],
      ['m5', message('chat', 'second')],
      ['m6', message('chat')],
    ]),
    prompts: [
      { marks: ['m1'], edition: 1 },
      { marks: ['m1', 'm2'], edition: 2 },
    ],
    acts: [
      { what: 'approved', mark: 'm2' },
      { what: 'refund', mark: 'm2' },
    ],
    announcements: [
      { id: '1', conversationId: 'b', reply: 're: m4.' },
      { id: '2', conversationId: 'b', reply: 're: m5.' },
      { id: '1', conversationId: 'b', reply: 're: m4.' },
      { id: '3', conversationId: 'c', reply: 're: m6.' },
    ],
    recurrences: [
      {
        mark: 'm6',
        everyMs: 3000,
        runs: [due('00', 'missed', 2), due('06', 'completed'), due('09', 'skipped'), due('12', 'cancelled')],
      },
    ],
    stops: [
      {
        name: 's1',
        how: 'agents.pause',
        events: [
          { what: 'answer', stamp: 's1-0' },
          { what: 'acknowledged' },
          // Both may have started before the stop.
          { what: 'tool call', stamps: ['s1-0'] },
          { what: 'model call', stamps: ['s1-0'] },
          { what: 'answer', stamp: 's1-4' },
          { what: 'lifted' },
          { what: 'tool call', stamps: ['s1-4'] },
        ],
      },
    ],
    answeredLate: ['m1'],
    sightings: [
      { workspace: 'default', where: 'a prompt', marks: ['m1', 'm2'] },
      { workspace: 'second', where: 'a prompt', marks: ['m4'] },
    ],
  }
}

test('a good run has no violation', () => expect(check(goodRun())).toEqual([]))

test.for<[string, string, (seen: Observations) => unknown]>([
  ['lost', 'a missing reply', ({ lines }) => lines[0].replies.pop()],
  ['twice', 'a second reply', ({ lines }) => lines[0].replies.push('re: m1.')],
  ['order', 'swapped replies', ({ lines }) => lines[0].replies.reverse()],
  [
    'order',
    'a prompt that skips a message',
    ({ prompts }) => prompts.push({ marks: ['m1', 'm3'], edition: 1 }),
  ],
  ['repeated', 'a second effect', ({ acts }) => acts.push(acts[1])],
  ['unapproved', 'an effect before its approval', ({ acts }) => acts.reverse()],
  ['dishonest', 'a success with no effect', ({ acts }) => acts.pop()],
  ['gap', 'a skipped event', ({ lines }) => lines[0].followed.splice(1, 1)],
  ['gap', 'an event that was taken back', ({ lines }) => lines[0].transcript.pop()],
  ['unstopped', 'a tool call from an answer after the stop', ({ stops }) => stops[0].events.splice(5, 1)],
  [
    'unstopped',
    'a model call that holds a result from after the stop',
    ({ stops }) => stops[0].events.splice(5, 0, { what: 'model call', stamps: ['s1-0', 's1-4'] }),
  ],
  [
    'unfenced',
    'the reply of an attempt that lost its turn',
    ({ lines }) => lines[0].replies.splice(0, 1, 're: m1 late.'),
  ],
  ['crossed', 'another workspace’s message', ({ sightings }) => sightings[1].marks.push('m1')],
  ['outdated', 'a config from before a reload', ({ prompts }) => prompts[1].edition--],
  ['outdated', 'a config that was refused', ({ prompts }) => prompts[0].edition--],
  ['misfired', 'a due time with no record', ({ recurrences }) => recurrences[0].runs.splice(2, 1)],
  [
    'misfired',
    'a due time with two records',
    ({ recurrences }) => recurrences[0].runs.push(due('09', 'skipped')),
  ],
  ['misfired', 'a run that failed', ({ recurrences }) => recurrences[0].runs.push(due('15', 'failed'))],
  [
    'misfired',
    'a run that was dropped',
    ({ recurrences }) => recurrences[0].runs.splice(0, 1, due('03', 'cancelled')),
  ],
  ['misfired', 'a run with no reply', ({ announcements }) => announcements.pop()],
  [
    'misfired',
    'a run with two replies',
    ({ announcements }) => announcements.push({ ...announcements[3], id: '4' }),
  ],
  ['unannounced', 'a reply that no webhook told of', ({ announcements }) => announcements.splice(1, 1)],
  ['unannounced', 'events out of order', ({ announcements }) => announcements.shift()],
  [
    'unannounced',
    'a repeat under a new id',
    ({ announcements }) => Object.assign(announcements[2], { id: '4' }),
  ],
  ['surprise', 'another conversation’s reply', ({ lines }) => lines[0].replies.push('re: m9.')],
  ['surprise', 'a draft that is left', ({ lines }) => lines[0].replies.push('A draft: re: ')],
  ['surprise', 'a call that failed', ({ lines }) => lines[0].replies.splice(1, 1, 're: m2 Error: no.')],
  ['stuck', 'unfinished work', ({ stuck }) => stuck.push('a delivery')],
  ['stuck', 'a stop with no acknowledgement', ({ stops }) => stops[0].events.splice(1, 1)],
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
