/** Reads the groups that Entra ID left out of a token from Microsoft Graph. It needs the permission `User.Read`. */
import * as openid from 'openid-client'
import { z } from 'zod'

const FIRST_PAGE = '/v1.0/me/transitiveMemberOf?$select=id&$top=999'
const MAX_PAGES = 12
const REFUSALS = [400, 401, 403, 404]

const Page = z.object({
  value: z.array(z.object({ id: z.string(), '@odata.type': z.string().optional() })),
  '@odata.nextLink': z.url().optional(),
})

/**
 * Undefined if Graph will not tell. A passing failure rejects, since a sign-in with too few groups would revoke the
 * person's earlier ones.
 */
export async function fetchGroups(
  client: openid.Configuration,
  accessToken: string,
): Promise<string[] | undefined> {
  // Each of Microsoft's clouds has its userinfo endpoint on its own Graph, so the token goes to no further host.
  const { userinfo_endpoint: userinfo } = client.serverMetadata()
  if (!userinfo) return undefined
  const groups: string[] = []
  let url = new URL(FIRST_PAGE, userinfo)
  for (let pages = 0; pages < MAX_PAGES && url.origin === new URL(userinfo).origin; pages++) {
    const response = await openid.fetchProtectedResource(client, accessToken, url, 'GET').catch((error) => {
      if (error instanceof openid.WWWAuthenticateChallengeError) return error.response
      throw error
    })
    if (!response.ok) {
      await response.body?.cancel()
      if (REFUSALS.includes(response.status)) return undefined
      throw new Error(`Microsoft Graph answered the request for groups with HTTP ${response.status}`)
    }
    const { value, '@odata.nextLink': next } = Page.parse(await response.json())
    groups.push(
      ...value.filter((each) => each['@odata.type'] === '#microsoft.graph.group').map(({ id }) => id),
    )
    if (!next) return groups
    url = new URL(next)
  }
  throw new Error('Microsoft Graph’s list of groups does not end')
}
