import { expect, test } from 'vitest'
import { describeAlways } from './always.ts'

const call = {
  status: 'pending',
  agent: 'helper',
  requester: { kind: 'service', name: 'shop' },
  input: { repo: 'a', branch: 'b', title: 'c' },
}

test.each([
  [call.input, 'whenever these arguments are the same'],
  [{ repo: 'a' }, 'whenever "repo" is the same, whatever the other arguments are'],
  [{ repo: 'a', branch: 'b' }, 'whenever "repo" and "branch" are the same, whatever the other arguments are'],
  [{}, 'whatever the arguments are'],
])('"always" that fixes %j holds %s', (alwaysInput, condition) => {
  expect(describeAlways({ ...call, alwaysInput })).toBe(
    `"Always" lets helper call this tool for shop without asking, ${condition}.`,
  )
})

test('"always" is not described where it cannot be chosen', () => {
  expect(describeAlways({ ...call, alwaysInput: null })).toBeUndefined()
  expect(describeAlways({ ...call, alwaysInput: {}, status: 'denied' })).toBeUndefined()
})
