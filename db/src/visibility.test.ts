import fc from 'fast-check'
import { sql } from 'kysely'
import { expect, onTestFinished, test } from 'vitest'
import { newDatabase } from '../../tests/rig/databases.ts'
import { eitherDatabase } from '../../tests/rig/either-database.ts'
import { openDatabase } from './database.ts'
import { isVisible, visibleRows } from './visibility.ts'

const word = fc.constantFrom('a', 'ab', 'b', 'a%', "'")
const words = fc.array(word, { maxLength: 3 })
const field = fc.constantFrom('agent', 'audience')
const condition = fc.oneof(
  fc.record({ field, isOneOf: words }),
  fc.record({ field, lacksPrefix: word }),
  fc.constant({ field: 'agent', isNull: true }),
  fc.record({ field: fc.constant('approvers'), includesOneOf: words }),
)
const visibility = fc.record({
  workspaceId: fc.constantFrom('w', null),
  anyOf: fc.option(fc.array(fc.array(condition, { maxLength: 2 }), { maxLength: 3 }), { nil: undefined }),
})
const row = fc.record({
  workspaceId: fc.constantFrom('w', 'x'),
  agent: fc.option(word),
  audience: word,
  approvers: words,
})

test('a rule gives the same answer as a predicate and as SQL', async () => {
  const database = await openDatabase(await newDatabase(eitherDatabase), expect.unreachable)
  onTestFinished(database.close)
  const agrees = fc.asyncProperty(visibility, row, async (rule, facts) => {
    const { rows } = await sql`
      select 1 from (
        select ${facts.workspaceId}::text as workspace_id, ${facts.agent}::text as agent,
          ${facts.audience}::text as audience, ${facts.approvers}::text[] as approvers
      ) as facts where ${visibleRows(rule, 'facts')}`.execute(database.sql)
    expect(rows.length === 1).toBe(isVisible(rule, facts))
  })
  await fc.assert(agrees, { seed: 1, numRuns: 500 })
})
