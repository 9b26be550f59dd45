import { expect, onTestFinished, test } from 'vitest'
import { newEmbedded } from '../rig/databases.ts'
import { blocksOf, copyExample } from '../rig/examples.ts'
import { type ModelCall, startModelServer } from '../rig/model-server.ts'
import { until } from '../rig/until.ts'

const [startTurnkeep, askTheLead, watch, startWorkflow] = blocksOf('research-team')
const vendors = ['Acme', 'Globex', 'Initech']

function playTeam(call: ModelCall) {
  const [role, asked] = [call.body.messages[0]?.content ?? '', call.unanswered.join('\n')]
  if (role.startsWith('You find out'))
    return call.reply(`Facts on ${/(?:Research|what|how) (Acme|Globex|Initech|Umbrella)/.exec(asked)?.[1]}.`)
  if (role.startsWith('You turn'))
    return call.reply(`Choose wisely: ${[...new Set(asked.match(/Facts on \w+/g))].sort().join(', ')}.`)
  if (!asked.startsWith('Look into')) return call.reply(`The team has reported. ${asked}`)
  if (call.results.length > 0) return call.reply('The team is on it.')
  const research = vendors.map((key) => ({ key, title: `Research ${key}`, agent: 'researcher' }))
  const report = { key: 'report', title: 'Recommend one', agent: 'writer', dependsOn: vendors }
  call.callTools([
    'board_create',
    { title: 'Choose a vendor', criteria: ['One is recommended'], tasks: [...research, report] },
  ])
}

test('the research team runs as its README says, and the board’s commands work on what it makes', async () => {
  const model = await startModelServer()
  onTestFinished(model.close)
  model.otherwise(playTeam)
  const { terminal } = copyExample('research-team', {
    MODEL_URL: model.baseUrl,
    TURNKEEP_PORT: '0',
    TURNKEEP_DATA_DIR: (await newEmbedded()).dataDir,
  })
  await terminal(startTurnkeep).sees('is ready at')
  async function run(commands: string) {
    const shell = terminal(commands)
    expect(await shell.exited, shell.output()).toBe(0)
    return shell.output()
  }

  expect(await run(askTheLead)).toBe('The team is on it.\n')
  await until('the lead has heard', () =>
    model.calls.some(({ body }) => body.messages.some(({ content }) => content === 'The team is on it.')),
  )
  const [, id] = /^(\S+) +review +4\/4 +lead +Choose a vendor$/m.exec(await run(watch)) ?? []
  const shown = await run(`
    turnkeep board add-task ${id} call "Ring Acme" --after report
    turnkeep board task ${id} call --status done --output "They answered."
    turnkeep board decide ${id} "Buy from Acme" --reason "The cheapest."
    turnkeep board pin ${id} budget 5000
    turnkeep board close ${id} met
    turnkeep board show ${id}
    turnkeep board history ${id}`)
  for (const text of [
    'report: Choose wisely: Facts on Acme, Facts on Globex, Facts on Initech.',
    'call: They answered.',
    'Buy from Acme (The cheapest.)',
    'budget: 5000',
    '[met] One is recommended',
    'item.created',
  ]) {
    expect(shown).toContain(text)
  }

  const item = (await run(startWorkflow)).trim()
  const approval = await until(
    'the sign-off is asked for',
    async () => /^{.*/m.exec(await run('turnkeep approvals --json'))?.[0],
  )
  expect(approval).toContain('Choose wisely: Facts on Umbrella.')
  await run(`turnkeep approvals approve ${JSON.parse(approval).id}`)
  await until(
    'the item is done',
    async () => JSON.parse(await run(`turnkeep board show ${item} --json`)).status === 'done',
  )
})
