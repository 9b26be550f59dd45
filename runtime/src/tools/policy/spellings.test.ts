import { Policy } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { decide } from './policy.ts'

const sender = { kind: 'service', name: 'shop', role: 'app' } as const

function verdictOf(list: 'allow' | 'deny', tool: string, condition: object, value: string) {
  const name = tool === 'web_fetch' ? 'url' : 'path'
  const rule = { tool, when: { input: { [name]: condition } } }
  const policy = Policy.parse(list === 'deny' ? { allow: [tool], deny: [rule] } : { allow: [rule] })
  return decide(policy, { tool, sender, surface: 'api', input: { [name]: value } }).verdict
}

test.each(['keys/a', './keys/a', 'keys//a', '/workspace/keys/a', 'keys/./a/'])(
  'no rule on a path is passed by writing %j',
  (path) => {
    for (const condition of [
      { eq: 'keys/a' },
      { eq: '/workspace/keys/a' },
      { glob: 'keys/*' },
      { in: ['./keys/a'] },
    ])
      expect(verdictOf('deny', 'file_read', condition, path)).toBe('deny')
    expect(verdictOf('allow', 'file_write', { notIn: ['keys/a'] }, path)).toBe('deny')
  },
)

test.each([
  'HTTPS://Example.COM/admin/a',
  'https://example.com:443/admin/a',
  'https://example.com./admin/a',
  'https://example.com/%61dmin/a',
  ' https:example.com\\admin\\a',
  'https://example.com/x/%2e%2e/admin/a#top',
])('no rule on a URL is passed by writing %j', (url) => {
  for (const condition of [
    { eq: 'https://example.com/admin/a' },
    { glob: 'https://example.com/admin/*' },
    { glob: '*example.com/admin*' },
  ])
    expect(verdictOf('deny', 'web_fetch', condition, url)).toBe('deny')
})

test.each([
  ['file_read', { glob: 'notes/*' }, 'notes/a b.md'],
  ['file_read', { glob: '/workspace/notes/*' }, '/workspace/notes/a'],
  ['file_list', { eq: '.' }, '.'],
  ['web_fetch', { eq: 'https://example.com' }, 'https://example.com'],
  ['web_fetch', { glob: 'https://example.com*' }, 'https://example.com'],
  ['web_fetch', { glob: 'https://*.example.com/*' }, 'https://docs.example.com/a?b=c%20d'],
  ['web_fetch', { glob: 'https://de.example.com/Köln*' }, 'https://de.example.com/Köln_Dom'],
  ['web_fetch', { glob: 'http://localhost:*/*' }, 'http://localhost:8080/a'],
])('%s with the condition %j still allows %j, and denies no other', (tool, condition, value) => {
  expect(verdictOf('allow', tool, condition, value)).toBe('allow')
  expect(verdictOf('deny', tool, condition, tool === 'web_fetch' ? 'https://other.test/a' : 'other')).toBe(
    'allow',
  )
})
