/** Who a new token is, and what becomes of it when whoever minted it is disabled. */
import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { tokenOrigins } from '../../db/src/migrations/0013-token-origins.ts'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { runTurnkeep } from '../rig/processes.ts'

const rig = useNode(eitherDatabase)
const principalOf = async (api) => (await api.ok('GET', '/me')).principal
const statusesOf = (...apis) => Promise.all(apis.map(async (api) => (await api.request('GET', '/me')).status))
const idsOf = (items) => items.map(({ id }) => id).sort()

describe('a token for a user id', () => {
  const mint = async (api, fields) =>
    (await api.ok('POST', '/tokens', { role: 'user', name: 'laptop', ...fields })).principal

  test('is one person when two admins mint it under one name, even after a revocation', async () => {
    const [first, second] = [await rig.api.as('admin', { name: 'first' }), await rig.api.as('admin')]
    const ada = await first.as('user', { name: 'laptop', user: 'ada' })
    const principal = await principalOf(ada)
    await first.ok('DELETE', `/tokens/${ada.id}`)
    expect(await second.ok('GET', '/token-issuers?name=laptop&user=ada')).toEqual({
      default: 'first',
      known: ['first'],
    })
    expect(await mint(second, { user: 'ada' })).toEqual(principal)
  })

  test('keeps the minting token’s name as its issuer in every other case', async () => {
    const [one, two] = [
      await rig.api.as('admin', { name: 'one' }),
      await rig.api.as('admin', { name: 'two' }),
    ]
    const app = await rig.api.as('app', { name: 'shop' })
    await mint(one, { user: 'bob' })
    expect((await mint(app, { user: 'bob' })).issuer).toBe('shop')
    expect((await mint(two, { user: 'bob', name: 'phone' })).issuer).toBe('two')
    // By now its own issuer knows bob.
    expect((await mint(two, { user: 'bob' })).issuer).toBe('two')
    await mint(app, { user: 'cy' })
    expect((await mint(one, { user: 'cy' })).issuer).toBe('one')
    expect((await mint(two, { user: 'cy', issuer: 'two' })).issuer).toBe('two')
  })
})

/** An admin, and the tokens that come from them. */
async function family(api) {
  const user = randomUUID()
  const admin = await api.as('admin', { user })
  const second = await admin.as('admin')
  const third = await second.as('admin', { user: randomUUID() })
  const staff = [second, third, await third.as('operator'), await admin.as('viewer')]
  const others = [await admin.as('app'), await third.as('user', { user: 'guest' })]
  const namesake = await (await api.as('app')).as('user', { user })
  return { id: (await principalOf(admin)).personId, admin, second, staff, others, namesake }
}

describe('disabling an admin', () => {
  test.each(['disable', 'erase'])(
    'by %s revokes the staff tokens that came from them, and lists the rest',
    async (verb) => {
      const { id, staff, others, namesake } = await family(rig.api)
      const unrelated = await (await rig.api.as('admin')).as('admin')
      const answer = await rig.api.ok('POST', `/people/${id}/${verb}`)
      expect(await statusesOf(...staff)).toEqual([401, 401, 401, 401])
      expect(await statusesOf(...others, unrelated)).toEqual([200, 200, 200])
      expect(idsOf(answer.revokedTokens)).toEqual(idsOf(staff))
      expect(idsOf(answer.remainingTokens)).toEqual(idsOf(others))
      expect(idsOf(answer.namesakes)).toEqual([(await principalOf(namesake)).personId])
      const { items } = await rig.api.ok('GET', '/audit?what=token.revoked')
      expect(
        items
          .slice(0, 4)
          .map(({ target, detail }) => [target, detail.because])
          .sort(),
      ).toEqual(idsOf(staff).map((target) => [target, 'person']))
      expect((await rig.api.ok('POST', `/people/${id}/${verb}`)).revokedTokens).toEqual(answer.revokedTokens)
    },
  )

  test('follows a token that they revoked to cover their tracks, and spares another token of its name', async () => {
    const admin = await rig.api.as('admin', { user: 'sly' })
    const { personId } = await principalOf(admin)
    const [between, sameName] = [
      await admin.as('admin', { name: 'ci' }),
      await rig.api.as('admin', { name: 'ci' }),
    ]
    const [kept, innocent] = [await between.as('admin'), await sameName.as('admin')]
    await admin.ok('DELETE', `/tokens/${between.id}`)
    await rig.api.ok('POST', `/people/${personId}/disable`)
    expect(await statusesOf(kept, sameName, innocent)).toEqual([401, 200, 200])
  })

  test('leaves no token that was being minted at that moment', async () => {
    const { id, second } = await family(rig.api)
    async function mintUntilRefused() {
      const body = { name: 'raced', role: 'admin' }
      while ((await second.request('POST', '/tokens', body)).status === 201);
    }
    const minting = Array.from({ length: 4 }, mintUntilRefused)
    await second.as('admin', { name: 'raced' })
    await Promise.all([rig.api.ok('POST', `/people/${id}/disable`), ...minting])
    const { items } = await rig.api.ok('GET', '/tokens?limit=1000')
    expect(items.filter(({ name, revokedAt }) => name === 'raced' && !revokedAt)).toEqual([])
  })

  test('from the command line prints the three lists', async () => {
    const { id, second, others, namesake } = await family(rig.api)
    const command = runTurnkeep(['people', 'disable', id], {
      env: { TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: rig.api.token },
    })
    expect(await command.exited).toBe(0)
    const [, revoked, remaining, namesakes] = command.output.stdout.split('\n\n')
    expect(revoked).toContain(second.id)
    expect(remaining).toContain(others[0].id)
    expect(namesakes).toContain((await principalOf(namesake)).personId)
  })

  test.skipIf(!hasPostgres).for(['before the migration', 'during a rolling upgrade'])(
    'reaches tokens that 0.1.0 minted %s',
    async (when, context) => {
      const { join, sql } = await startCluster(context)
      const { api } = await join()
      const { id, staff, others } = await family(api)
      if (when === 'before the migration') {
        await sql(`alter table turnkeep.tokens drop minted_by, drop minted_with, drop claims`)
        for (const statement of tokenOrigins.split(/;\n/).filter(Boolean)) await sql(statement)
        await sql('delete from turnkeep.audit')
      } else await sql('update turnkeep.tokens set minted_by = null, minted_with = null')
      const answer = await api.ok('POST', `/people/${id}/disable`)
      expect([idsOf(answer.revokedTokens), idsOf(answer.remainingTokens)]).toEqual([
        idsOf(staff),
        idsOf(others),
      ])
      expect(await statusesOf(...staff)).toEqual([401, 401, 401, 401])
    },
  )
})
