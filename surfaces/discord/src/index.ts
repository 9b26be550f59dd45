import type { DiscordConfig, OpenSurface } from '@turnkeep/contracts'
import { activePlaces } from './activity.ts'
import { openBot } from './bot.ts'
import { withRefusals } from './errors.ts'
import { find } from './find.ts'
import { readHistory } from './history.ts'
import { listen } from './listen.ts'
import { edit, remove, send, showTyping } from './posts.ts'

export const openDiscord: OpenSurface<DiscordConfig> = (context) => {
  const bot = openBot(context)
  return {
    takesFiles: true,
    dialect: 'discord',
    send: (post, signal) => withRefusals(send(bot, post, signal)),
    find: (post, signal) => withRefusals(find(bot, post, signal)),
    edit: (id, post, signal) => withRefusals(edit(bot, id, post, signal)),
    remove: (id, post, signal) => withRefusals(remove(bot, id, post, signal)),
    async showWork(id, address, isWorking, signal) {
      // The typing indicator cannot be stopped. It ends with the next post, or after 10 s.
      if (isWorking) await withRefusals(showTyping(bot, id, address, signal))
    },
    listen: (signal) => listen(bot, signal),
    history: (query, signal) => withRefusals(readHistory(bot, query, signal)),
    activePlaces: (since, signal) => withRefusals(activePlaces(bot, since, signal)),
    lookUp: (user, groups, signal) => withRefusals(bot.people.lookUp(user, groups, signal)),
    members: (group, signal) => withRefusals(bot.people.members(group, signal)),
    close() {
      bot.api.rest.clearHashSweeper()
      bot.api.rest.clearHandlerSweeper()
    },
  }
}
