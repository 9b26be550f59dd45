import type { DiscordConfig, OpenSurface } from '@turnkeep/contracts'
import { activePlaces } from './activity.ts'
import { openBot } from './bot.ts'
import { find } from './find.ts'
import { readHistory } from './history.ts'
import { listen } from './listen.ts'
import { splitForDiscord } from './markdown.ts'
import { edit, remove, send, showTyping } from './posts.ts'
import { refusing } from './refusals.ts'

export const openDiscord: OpenSurface<DiscordConfig> = (context) => {
  const bot = openBot(context)
  return {
    takesFiles: true,
    split: splitForDiscord,
    send: (post, signal) => refusing(send(bot, post, signal)),
    find: (post, signal) => refusing(find(bot, post, signal)),
    edit: (id, post, signal) => refusing(edit(bot, id, post, signal)),
    remove: (id, post, signal) => refusing(remove(bot, id, post, signal)),
    async showWork(id, address, isWorking, signal) {
      // Typing cannot be stopped. It ends with the next post, or after 10 s.
      if (isWorking) await refusing(showTyping(bot, id, address, signal))
    },
    listen: (signal) => listen(bot, signal),
    history: (query, signal) => refusing(readHistory(bot, query, signal)),
    activePlaces: (since, signal) => refusing(activePlaces(bot, since, signal)),
    lookUp: (user, groups, signal) => refusing(bot.people.lookUp(user, groups, signal)),
    members: (group, signal) => refusing(bot.people.members(group, signal)),
    close() {
      bot.api.rest.clearHashSweeper()
      bot.api.rest.clearHandlerSweeper()
    },
  }
}
