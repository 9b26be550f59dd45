/** Looks up users and their roles. A role belongs to one server, so a DM's sender is looked up in that server too. */
import {
  type API,
  type APIGuildMember,
  type APIRole,
  type APIUser,
  RESTJSONErrorCodes as Code,
} from '@discordjs/core'
import { quote, SurfaceRefusal } from '@turnkeep/contracts'
import { Cache } from './cache.ts'
import { hasCode, ignoring } from './errors.ts'

/** How long a removed role can still count when no event reports the member's roles, as in a DM. */
const ROLES_TTL_MS = 60_000
const MEMBERS_PER_PAGE = 1000

type Member = Pick<APIGuildMember, 'roles' | 'nick'>

export function nameOf(user: APIUser, member?: Member): string {
  return member?.nick ?? user.global_name ?? user.username
}

/** The role @everyone has its server's id, and is not among a member's listed roles. */
const rolesOf = (server: string, member: Member): string[] => [server, ...member.roles]

export class People {
  readonly #api: API
  #self: string | undefined
  readonly #names = new Cache<string>(3_600_000)
  /** Each member's role ids, by `SERVER/USER`. */
  readonly #memberRoles = new Cache<string[]>(ROLES_TTL_MS)
  readonly #roles = new Cache<APIRole[]>(ROLES_TTL_MS)
  readonly #serverOfRole = new Cache<string>()
  readonly #unknownRoles = new Cache<true>(ROLES_TTL_MS)

  constructor(api: API) {
    this.#api = api
  }

  rememberSelf({ id }: APIUser): void {
    this.#self = id
  }

  isSelf({ id }: APIUser): boolean {
    return id === this.#self
  }

  rememberUser(user: APIUser, server?: string, member?: Member): void {
    this.#names.set(user.id, nameOf(user, member))
    if (server && member) this.#memberRoles.set(`${server}/${user.id}`, rolesOf(server, member))
  }

  rememberRoles(server: string, roles: APIRole[]): APIRole[] {
    for (const { id } of roles) this.#serverOfRole.set(id, server)
    this.#roles.set(server, roles)
    return roles
  }

  /** The bot's own user id. */
  async self(signal?: AbortSignal): Promise<string> {
    this.#self ??= (await this.#api.users.getCurrent({ signal })).id
    return this.#self
  }

  async roles(server: string, signal?: AbortSignal): Promise<APIRole[]> {
    return (
      this.#roles.get(server) ??
      this.rememberRoles(server, await this.#api.guilds.getRoles(server, { signal }))
    )
  }

  async lookUp(
    user: string,
    groups: string[],
    signal: AbortSignal,
  ): Promise<{ name?: string; groups: string[] }> {
    const found: string[] = []
    for (const role of groups) {
      const server = await this.#serverOf(role, signal)
      if (server && (await this.#rolesOfMember(user, server, signal)).includes(role)) found.push(role)
    }
    const fetchName = async (): Promise<string> => nameOf(await this.#api.users.get(user, { signal }))
    // A failure to fetch the name must not keep anyone out.
    const name = await this.#names.getOrFetch(user, fetchName).catch(() => undefined)
    return { name, groups: found }
  }

  async members(role: string, signal: AbortSignal): Promise<string[]> {
    const server = await this.#serverOf(role, signal)
    if (!server) throw new SurfaceRefusal(`No server of the bot has the role ${quote(role)}.`)
    const all: APIGuildMember[] = []
    for (let isMore = true; isMore; ) {
      const query = { limit: MEMBERS_PER_PAGE, after: all.at(-1)?.user.id }
      const page = await this.#api.guilds.getMembers(server, query, { signal }).catch((error: unknown) => {
        if (!hasCode(error, Code.MissingAccess)) throw error
        throw new SurfaceRefusal(
          'To list a role’s members, turn on Server Members Intent under Bot in the Developer Portal.',
        )
      })
      all.push(...page)
      isMore = page.length === MEMBERS_PER_PAGE
    }
    return all
      .filter((member) => !member.user.bot && rolesOf(server, member).includes(role))
      .map(({ user }) => user.id)
  }

  async #serverOf(role: string, signal: AbortSignal): Promise<string | undefined> {
    if (!this.#serverOfRole.get(role) && !this.#unknownRoles.get(role)) {
      for (const { id } of await this.#api.users.getGuilds({}, { signal })) await this.roles(id, signal)
      if (!this.#serverOfRole.get(role)) this.#unknownRoles.set(role, true)
    }
    return this.#serverOfRole.get(role)
  }

  #rolesOfMember(user: string, server: string, signal: AbortSignal): Promise<string[]> {
    return this.#memberRoles.getOrFetch(`${server}/${user}`, async () => {
      const member = await this.#api.guilds
        .getMember(server, user, { signal })
        .catch(ignoring(Code.UnknownMember, Code.UnknownUser, Code.UnknownGuild))
      if (member) this.#names.set(user, nameOf(member.user, member))
      return member ? rolesOf(server, member) : []
    })
  }
}
