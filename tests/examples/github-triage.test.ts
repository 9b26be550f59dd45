import { expect, onTestFinished, test } from 'vitest'
import { newEmbedded } from '../rig/databases.ts'
import { blocksOf, copyExample } from '../rig/examples.ts'
import { startModelServer } from '../rig/model-server.ts'
import { freePort } from '../rig/ports.ts'
import { until } from '../rig/until.ts'

const [startStandIn, startTurnkeep, openIssues, approve] = blocksOf('github-triage')

test('GitHub triage runs as its README says', async () => {
  const model = await startModelServer()
  onTestFinished(model.close)
  model.otherwise((call) => {
    const prompt = call.body.messages.find(({ role }) => role === 'user')?.content ?? ''
    const issue = Number(prompt.match(/issue <untrusted>(\d+)/)?.[1])
    if (call.results.length > 0) call.reply(`#${issue}: ${call.results}`)
    else if (prompt.includes('watches')) call.callTools(['issue_close', { issue }])
    else call.callTools(['issue_label', { issue, label: 'bug' }])
  })
  const { terminal } = copyExample('github-triage', {
    MODEL_URL: model.baseUrl,
    GITHUB_API_URL: `http://127.0.0.1:${await freePort()}`,
    TURNKEEP_PORT: String(await freePort()),
    TURNKEEP_DATA_DIR: (await newEmbedded()).dataDir,
  })
  const outputOf = async (commands: string) => {
    const { exited, output } = terminal(commands)
    expect(await exited, output()).toBe(0)
    return output()
  }
  const github = terminal(startStandIn)
  await github.sees('is listening')
  await terminal(startTurnkeep).sees('is ready at')

  const opened = await outputOf(openIssues)
  const [first, again] = opened.split('\n', 2).map((line) => JSON.parse(line))
  expect(again).toEqual({ ...first, duplicate: true })
  expect(opened).toMatch(/opened-8 .* accepted +0.*\nopened-7 .* accepted +1/)
  await github.sees('Comment on #1: #7')

  const waiting = await until('an approval waits', async () =>
    (await outputOf('turnkeep approvals --json')).match(/^\{.*/),
  )
  expect(github.output()).not.toContain('Closed')
  await outputOf(approve.replace('ID', JSON.parse(waiting[0]).id))
  await until('both are delivered', async () =>
    (await outputOf('turnkeep deliveries')).match(/delivered.*delivered/s),
  )
  await github.sees('Comment on #1: #8')
  expect(github.output().trim().split('\n').slice(1)).toEqual([
    'Labelled #7: bug',
    'Comment on #1: #7: Done.',
    'Closed #8',
    'Comment on #1: #8: Done.',
  ])
})
