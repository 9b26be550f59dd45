import { expect, test } from 'vitest'
import { isSlackUrl } from './files.ts'

test.for([
  ['https://files.slack.com/files-pri/T1-F1/a.png', true],
  ['http://127.0.0.1:9000/files/a.png', true],
  ['http://127.0.0.1:9001/files/a.png', false],
  ['http://files.slack.com/a.png', false],
  ['https://files.slack.com:8443/a.png', false],
  ['https://files.slack.com.example.com/a.png', false],
  ['https://files.slack.com@example.com/a.png', false],
  ['https://notslack.com/a.png', false],
] as const)('%s may get the token: %s', ([url, expected]) => {
  expect(isSlackUrl(new URL(url), 'http://127.0.0.1:9000/api/')).toBe(expected)
})
