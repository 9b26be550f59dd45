import { Config, NO_MARK, Policy } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { decide, isGranted, isListed } from './policy.ts'
import { findPassedOverSources, sourcePrefixesOf } from './prefixes.ts'

const server = { command: 'node' }
const sourcePrefixes = sourcePrefixesOf(
  Config.parse({
    providers: { demo: { type: 'demo' } },
    agents: { helper: { model: 'demo/scripted', executorTools: ['git_runner'] } },
    mcpServers: { git: { ...server, disabled: true }, 'git hub': server, aws_s3: server },
  }),
)
const requester = {
  sender: { kind: 'service', name: 'shop', role: 'app' },
  surface: 'api',
  sourcePrefixes,
} as const

test.each([
  [{ allow: 'git_*' }, 'git_log', 'allow'],
  [{ allow: 'git_*' }, 'git_hub_merge', 'deny'],
  [{ allow: 'git_*_list' }, 'git_hub_list', 'deny'],
  [{ allow: 'git_*' }, 'git_runner_shell', 'deny'],
  [{ ask: 'git_*' }, 'git_hub_merge', 'deny'],
  [{ allow: 'git_hub_*' }, 'git_hub_merge', 'allow'],
  [{ allow: 'git_hub_merge' }, 'git_hub_merge', 'allow'],
  [{ allow: 'git*' }, 'git_hub_merge', 'allow'],
  [{ allow: '*' }, 'git_hub_merge', 'allow'],
  [{ allow: 'aws_*' }, 'aws_s3_list', 'allow'],
  [{ allow: '*', ask: 'git_*' }, 'git_hub_merge', 'ask'],
  [{ allow: '*', deny: 'git_*' }, 'git_hub_merge', 'deny'],
])('%j gives %s: %s', (rules, tool, verdict) => {
  const policy = Policy.parse(rules)
  expect(decide(policy, { ...requester, tool, input: {}, mark: NO_MARK }).verdict).toBe(verdict)
  expect(isGranted(policy, { name: tool }, requester)).toBe(verdict !== 'deny')
})

test('a list that narrows a turn’s tools means its source in the same way', () => {
  const listed = ['git_log', 'git_hub_merge'].map((name) => isListed([['git_*']], { name }, requester))
  expect(listed).toEqual([true, false])
})

test('a source that a rule passes over is named, unless another rule names it', () => {
  expect(
    findPassedOverSources(Policy.parse({ allow: ['git_*', 'git_runner_shell'] }), sourcePrefixes),
  ).toEqual(['git_* does not grant the tools of git_hub. For those, add git_hub_*.'])
})
