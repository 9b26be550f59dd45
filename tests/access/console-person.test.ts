/** A browser that signs in with a service's token, or with the server's, acts as a person. */
import { afterAll, expect, test } from 'vitest'
import { linkIn, signIn } from '../rig/cookies.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { apiOfBrowser, signedInWith } from '../rig/signed-in.ts'
import { openSocket } from '../rig/socket.ts'
import { startToolServer } from '../rig/tool-server.ts'

const tools = await startToolServer()
afterAll(tools.close)
const rig = useNode(eitherDatabase, {
  tools: { note: tools.tool('note'), refund: tools.tool('refund'), pay: tools.tool('pay') },
  agents: {
    helper: {
      tools: {
        allow: ['note'],
        deny: [{ tool: 'note', when: { sender: 'service:intern' } }],
        ask: [
          { tool: 'refund', approvers: ['service:desk'] },
          { tool: 'pay', approvers: ['admin'], selfApproval: false },
        ],
      },
    },
  },
})

const principalOf = async (api) => (await api.ok('GET', '/me')).principal
const statusOf = async (api, { conversationId }) =>
  (await api.request('GET', `/conversations/${conversationId}`)).status

test('the printed link signs in the owner, whose chat no viewer reads', async () => {
  const link = linkIn((await rig.api.ok('POST', '/sign-in-links')).path)
  const owner = apiOfBrowser((await signIn(rig.api.url, link)).browser)
  expect(await principalOf(owner)).toMatchObject({ kind: 'person', user: 'owner', role: 'admin' })
  const turn = await owner.ask('my secret')
  expect(turn.status).toBe('completed')
  expect(await statusOf(await rig.api.as('viewer'), turn)).toBe(404)
  expect(await principalOf(await signedInWith(rig.api))).toEqual(await principalOf(owner))
  expect(await principalOf(rig.api)).toEqual({ kind: 'service', name: 'server', role: 'admin' })
})

test.each(['admin', 'operator', 'app'])(
  'a chat with an %s token is private, and outlasts a rotation',
  async (role) => {
    const name = `laptop-${role}`
    const turn = await (await signedInWith(await rig.api.as(role, { name }))).ask('my secret')
    expect(turn).toMatchObject({ status: 'completed', principal: { kind: 'person', user: name } })
    const rotated = await signedInWith(await rig.api.as(role, { name }))
    expect((await rotated.ok('GET', '/conversations?mine=true')).items).toMatchObject([
      { id: turn.conversationId },
    ])
    expect(await statusOf(await signedInWith(await rig.api.as('viewer', { name })), turn)).toBe(404)
  },
)

test('an app in the console still sees and stops its own work, and lists its users’ tokens', async () => {
  const app = await rig.api.as('app')
  const { id } = await app.as('user', { user: 'bob' })
  const receipt = await app.send(plan(rig.model, [['refund', { order: 'A-1' }]]))
  await approvalOf(rig.api, receipt)
  const browser = await signedInWith(app)
  expect((await browser.ok('GET', '/tokens')).items).toMatchObject([{ id }])
  await browser.ok('POST', `/turns/${receipt.turnId}/cancel`)
  expect((await ended(rig.api, receipt)).status).toBe('cancelled')
})

test('an app in the console starts its own conversation afresh', async () => {
  const app = await rig.api.as('app')
  const { conversationId } = await app.ask('hello')
  const receipt = await (await signedInWith(app)).ok('POST', '/messages', { text: '/new', conversationId })
  expect((await ended(rig.api, receipt)).reply).toBe((await app.ask('/new', { conversationId })).reply)
})

test('no admin can mint a token for the owner', async () => {
  const admin = await rig.api.as('admin')
  const owner = { role: 'user', name: 'laptop', issuer: 'console:server', user: 'owner' }
  expect((await admin.request('POST', '/tokens', owner)).status).toBe(403)
})

test('no app can take the name of a console person’s issuer', async () => {
  const { issuer } = await principalOf(await signedInWith(rig.api))
  expect((await rig.api.request('POST', '/tokens', { name: issuer, role: 'app' })).status).toBe(400)
})

test('a socket that a session’s ticket opens is the same person', async () => {
  const browser = await signedInWith(await rig.api.as('operator'))
  const { ticket } = await browser.ok('POST', '/tickets')
  const socket = await openSocket({ url: rig.api.url, headers: {} }, `?ticket=${ticket}`)
  expect((await socket.call('me.get', {})).result.principal).toEqual(await principalOf(browser))
  socket.ws.close()
})

test('a deny that names the service applies to its console person', async () => {
  const statusFor = async (name: string) => {
    const browser = await signedInWith(await rig.api.as('operator', { name }))
    const receipt = await browser.send(plan(rig.model, [['note', { order: 'A-1' }]]))
    await ended(rig.api, receipt)
    return statusesOf(rig.api, receipt)
  }
  expect([await statusFor('intern'), await statusFor('senior')]).toEqual([['denied'], ['succeeded']])
})

test('a service that is named as approver decides in the console', async () => {
  const approval = await approvalOf(
    rig.api,
    await rig.api.send(plan(rig.model, [['refund', { order: 'A-1' }]])),
  )
  const desk = await signedInWith(await rig.api.as('app', { name: 'desk' }))
  expect((await decide(desk, approval, 'approve')).status).toBe(200)
})

test('nobody approves their own request by changing between the token and the console', async () => {
  const [first, rotated] = [
    await rig.api.as('admin', { name: 'boss' }),
    await rig.api.as('admin', { name: 'boss' }),
  ]
  for (const [asker, decider] of [
    [rig.api, await signedInWith(rig.api)],
    [await signedInWith(rig.api), rig.api],
    [first, await signedInWith(rotated)],
    [await signedInWith(first), rotated],
  ]) {
    const approval = await approvalOf(rig.api, await asker.send(plan(rig.model, [['pay', { order: 'A-1' }]])))
    expect((await decide(decider, approval, 'approve')).body.detail).toContain('your own request')
    expect((await decide(await signedInWith(await rig.api.as('admin')), approval, 'approve')).status).toBe(
      200,
    )
  }
})

test('disabling a console person revokes their staff token, and only signs an app out', async () => {
  const [admin, app] = [await rig.api.as('admin'), await rig.api.as('app')]
  const [asAdmin, asApp] = [await signedInWith(admin), await signedInWith(app)]
  const disable = async (browser) =>
    rig.api.ok('POST', `/people/${(await principalOf(browser)).personId}/disable`)
  expect((await disable(asAdmin)).revokedTokens).toMatchObject([{ id: admin.id }])
  expect((await disable(asApp)).remainingTokens).toMatchObject([{ id: app.id }])
  const answers = await Promise.all([admin, asAdmin, asApp, app].map((api) => api.request('GET', '/me')))
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 401, 200])
  expect((await signIn(rig.api.url, { token: app.token })).body.detail).toContain('disabled')
})

test('no admin can lock the owner out, and the owner can undo their own erasure', async () => {
  const owner = await signedInWith(rig.api)
  const { personId, issuer, user } = await principalOf(owner)
  const minted = await owner.ok('POST', '/tokens', { name: 'by-the-owner', role: 'admin' })
  const admin = await rig.api.as('admin', { user: 'mallory' })
  const other = (await principalOf(await rig.api.as('user', { user: 'other' }))).personId
  for (const verb of ['disable', 'erase'])
    expect((await admin.request('POST', `/people/${personId}/${verb}`)).status).toBe(403)
  expect(
    (await admin.request('POST', `/people/${other}/identities`, { issuer, user, move: true })).status,
  ).toBe(403)

  await rig.api.ok('POST', `/people/${personId}/erase`)
  const { items } = await owner.ok('GET', '/tokens?limit=1000')
  expect(items.find(({ id }) => id === minted.id).revokedAt).toBeNull()
  await owner.ok('POST', `/people/${personId}/enable`)
  expect((await owner.ask('hello again')).status).toBe('completed')
})

test('looking at a link says whose it is, and does not use it up', async () => {
  const link = linkIn((await (await rig.api.as('user', { user: 'eve' })).ok('POST', '/sign-in-links')).path)
  const look = (headers: object = { origin: rig.api.url }) =>
    fetch(`${rig.api.url}/api/v1/session/link-preview`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(link),
    })
  const answer = await look()
  expect(answer.headers.get('set-cookie')).toBeNull()
  expect(await answer.json()).toMatchObject({ principal: { user: 'eve', role: 'user' } })
  expect((await look({})).status).toBe(403)
  expect((await signIn(rig.api.url, link)).status).toBe(201)
  expect((await look()).status).toBe(401)
})
