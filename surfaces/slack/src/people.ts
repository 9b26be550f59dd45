/** Looks up people's names, time zones and user groups, with a cache. */
import { setTimeout as sleep } from 'node:timers/promises'
import { quote, type UserProfile } from '@turnkeep/contracts'
import { z } from 'zod'
import { type Api, timeoutSignal } from './api.ts'
import { Cache } from './cache.ts'
import { ignoring } from './errors.ts'

/** The longest that a person's first message waits for their name and time zone. Later ones do not wait. */
const MAX_PROFILE_WAIT_MS = 200

const Name = z.string().nullish()
const User = z.object({
  user: z.object({
    name: Name,
    real_name: Name,
    tz: Name,
    profile: z.object({ display_name: Name }).optional(),
  }),
})
const Members = z.object({ users: z.array(z.string()) })

type Profile = Omit<UserProfile, 'groups'>

export class People {
  readonly #api: Api
  readonly #warn: (message: string) => void
  readonly #profiles = new Cache<Profile>(600_000)
  /** The time is short, since someone who was removed from a group keeps its rights for that long. */
  readonly #groups = new Cache<string[]>(60_000)

  constructor(api: Api, warn: (message: string) => void) {
    this.#api = api
    this.#warn = warn
  }

  async lookUp(user: string, groups: string[]): Promise<UserProfile> {
    const [profile, members] = await Promise.all([
      this.#profiles.get(user, () => this.#loadProfile(user)),
      Promise.all(groups.map((group) => this.members(group))),
    ])
    return { ...profile, groups: groups.filter((_, index) => members[index]?.includes(user)) }
  }

  members(group: string): Promise<string[]> {
    return this.#groups.get(group, async () => {
      const listing = this.#api.read(Members, 'usergroups.users.list', { usergroup: group }, timeoutSignal())
      const found = await listing.catch(ignoring('no_such_subteam'))
      if (!found) this.#warn(`Slack has no user group with the id ${quote(group)}.`)
      return found?.users ?? []
    })
  }

  /** A profile that arrives too late is still cached, for the person's next message. */
  async #loadProfile(id: string): Promise<Profile> {
    const profile: Profile = {}
    const loading = this.#api.read(User, 'users.info', { user: id }, timeoutSignal()).then(({ user }) => {
      profile.name = user.profile?.display_name || user.real_name || user.name || undefined
      profile.timezone = user.tz || undefined
    })
    await Promise.race([loading.catch(() => {}), sleep(MAX_PROFILE_WAIT_MS, undefined, { ref: false })])
    return profile
  }
}
