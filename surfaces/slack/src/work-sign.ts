import { parseAddress, type Surface } from '@turnkeep/contracts'
import type { Api } from './api.ts'
import { Cache } from './cache.ts'
import { ignoring } from './errors.ts'

/** A reaction on the message that is being worked on. The gateway tries again if taking it away fails. */
export function workSign(api: Api): NonNullable<Surface['showWork']> {
  // A reaction stays, so it need not be added every few seconds.
  const signs = new Cache<{ isShown: boolean }>(3_600_000)

  return async (timestamp, address, isWorking, signal) => {
    const place = parseAddress(address)
    if ('user' in place) return
    const sign = await signs.get(`${place.channel}/${timestamp}`, async () => ({ isShown: false }))
    // No new sign goes up while old ones wait to be taken away.
    const isLimited = api.limitedForMs('reactions.add') + api.limitedForMs('reactions.remove') > 0
    if (isWorking && (sign.isShown || isLimited)) return
    const reaction = { channel: place.channel, timestamp, name: 'eyes' }
    await api.call(isWorking ? 'reactions.add' : 'reactions.remove', reaction, signal).catch(ignoring())
    sign.isShown = isWorking
  }
}
