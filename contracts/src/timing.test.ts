import { expect, test } from 'vitest'
import { nextTimes, readTiming, type Timing, type TimingFields } from './timing.ts'

const NEW_YORK = 'America/New_York'
const LORD_HOWE = 'Australia/Lord_Howe'

function read(fields: TimingFields) {
  const timing = readTiming(fields)
  if (!timing.ok) throw new Error(timing.mistakes.map(({ path, message }) => `${path}: ${message}`).join())
  return timing.value
}

const times = (timing: Timing, from: string, count: number) =>
  nextTimes(timing, new Date(from), count)
    .map((time) => time.toISOString().slice(5, 16))
    .join(' ')

test.each([
  ['30 1 * * *', NEW_YORK, '2027-03-13', '03-13T06:30 03-14T06:30 03-15T05:30'],
  ['30 2 * * *', NEW_YORK, '2027-03-13', '03-13T07:30 03-14T07:00 03-15T06:30'],
  ['30 1 * * *', NEW_YORK, '2027-11-06', '11-06T05:30 11-07T05:30 11-08T06:30'],
  ['30 2 * * *', NEW_YORK, '2027-11-06', '11-06T06:30 11-07T07:30 11-08T07:30'],
  ['45 1 * * *', LORD_HOWE, '2027-04-02', '04-02T14:45 04-03T14:45 04-04T15:15'],
  ['15 2 * * *', LORD_HOWE, '2027-10-01', '10-01T15:45 10-02T15:30 10-03T15:15'],
  ['0 0 * * *', 'America/Santiago', '2027-09-04', '09-04T04:00 09-05T04:00 09-06T03:00'],
])('"%s" in %s is due once a day from %s, whenever one asks', (cron, timezone, from, expected) => {
  const timing = read({ cron, timezone })
  expect(times(timing, from, 3)).toBe(expected)
  const due = nextTimes(timing, new Date(from), 3)
  for (let now = Number(due[1]) - 7_200_000; now < Number(due[1]) + 7_200_000; now += 300_000) {
    expect(nextTimes(timing, new Date(now), 1)).toEqual([due.find((time) => Number(time) > now)])
  }
})

test.each([
  [NEW_YORK, '2027-03-14T05:00Z'],
  [NEW_YORK, '2027-11-07T04:00Z'],
  [LORD_HOWE, '2027-04-03T13:00Z'],
  [LORD_HOWE, '2027-10-02T14:00Z'],
])('a half-hourly expression keeps its pace in %s after %s', (timezone, from) => {
  const due = nextTimes(read({ cron: '*/30 * * * *', timezone }), new Date(from), 10)
  expect(due.map((time) => (Number(time) - Date.parse(from)) / 1_800_000)).toEqual([
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
  ])
})

test.each([
  [{ cron: '@daily' }, '01-02T00:00 01-03T00:00'],
  [{ cron: '0 9 * * MON-FRI' }, '01-01T09:00 01-04T09:00'],
  [{ cron: ' 0 9 * january monday ' }, '01-04T09:00 01-11T09:00'],
  [{ cron: '5/15 * * * *' }, '01-01T00:05 01-01T00:20'],
  [{ every: '90s' }, '01-01T00:01 01-01T00:03'],
  [{ every: '1h30m' }, '01-01T01:30 01-01T03:00'],
  [{ at: '2027-02-01T09:00+01:00' }, '02-01T08:00'],
  [{ at: '2027-02-01 09:00', timezone: NEW_YORK }, '02-01T14:00'],
])('%j is understood', (fields, expected) => {
  expect(times(read(fields), '2027-01-01', 2)).toBe(expected)
})

test.each([
  [{}, /exactly one of/],
  [{ cron: '@daily', every: '1h' }, /exactly one of/],
  [{ cron: '61 * * * *' }, /cron: .*minute: 61/],
  [{ cron: '* * *' }, /it has 3 fields/],
  [{ cron: '09:00' }, /colon/],
  [{ cron: '@fortnightly' }, /is no cron expression/],
  [{ cron: '0 0 30 2 *' }, /never comes/],
  [{ cron: '@daily', timezone: 'New York' }, /timezone: .*Did you mean "America\/New_York"/],
  [{ cron: '@daily', timezone: '' }, /is no time zone/],
  [{ every: '1h 30x' }, /every: .*not a duration/],
  [{ every: '0s' }, /not a duration/],
  [{ at: '2027-02-01T09:00' }, /give a timezone/],
  [{ at: '2027-02-30T09:00Z' }, /is no time/],
])('%j is refused', (fields, message) => {
  expect(() => read(fields)).toThrow(message)
})

test('an interval rests outside its active hours, which may pass midnight', () => {
  const hours = { from: '09:00', to: '17:00', days: 'MON-FRI', timezone: NEW_YORK }
  expect(times({ every: '4h', activeHours: hours }, '2027-03-12', 4)).toBe(
    '03-12T14:00 03-12T18:00 03-15T13:00 03-15T17:00',
  )
  const nights = { from: '22:00', to: '02:00', days: 'FRI', timezone: 'UTC' }
  expect(times({ every: '3h', activeHours: nights }, '2027-03-12', 3)).toBe(
    '03-12T22:00 03-13T01:00 03-19T22:00',
  )
})
