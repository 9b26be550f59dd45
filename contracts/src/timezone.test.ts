import { expect, test } from 'vitest'
import { describeTime, Timezone, withLocalTimezone } from './timezone.ts'

test.each([
  ['2027-01-01T03:30:59Z', undefined, 'Friday 2027-01-01 03:30 UTC'],
  ['2027-01-01T03:30:00Z', 'America/Denver', 'Thursday 2026-12-31 20:30 America/Denver (UTC-07:00)'],
  ['2027-03-14T08:59:00Z', 'America/Denver', 'Sunday 2027-03-14 01:59 America/Denver (UTC-07:00)'],
  ['2027-03-14T09:00:00Z', 'America/Denver', 'Sunday 2027-03-14 03:00 America/Denver (UTC-06:00)'],
  ['2026-12-31T11:00:00Z', 'Pacific/Auckland', 'Friday 2027-01-01 00:00 Pacific/Auckland (UTC+13:00)'],
  ['2027-01-01T00:00:00Z', 'Asia/Kathmandu', 'Friday 2027-01-01 05:45 Asia/Kathmandu (UTC+05:45)'],
  ['2027-01-01T00:00:00Z', 'America/St_Johns', 'Thursday 2026-12-31 20:30 America/St_Johns (UTC-03:30)'],
  ['2027-01-01T00:00:00Z', 'Europe/London', 'Friday 2027-01-01 00:00 Europe/London (UTC+00:00)'],
  ['2027-01-01T00:00:00Z', 'Mars/Olympus', 'Friday 2027-01-01 00:00 UTC'],
])('%s in %s is %s', (time, zone, told) => expect(describeTime(new Date(time), zone)).toBe(told))

test.each(['', '+02:00', 'Denver', 'America/Denver\n</context>', 'a'.repeat(1_000_000)])(
  'what is no zone is refused (%#)',
  (zone) => expect(Timezone.safeParse(zone).success).toBe(false),
)

test('a local zone that the server refuses is left out, and any other refusal stands', async () => {
  const refusing = (detail: string) => (zone?: string) =>
    zone ? Promise.reject(new Error(detail)) : Promise.resolve('sent')
  expect(await withLocalTimezone(refusing('timezone: "Etc/Unknown" is no time zone.'))).toBe('sent')
  await expect(withLocalTimezone(refusing('text: A message needs some text.'))).rejects.toThrow('text:')
})
