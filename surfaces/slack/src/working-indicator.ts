import { parseAddress, type Surface } from '@turnkeep/contracts'
import type { Api } from './api.ts'
import { Cache } from './cache.ts'
import { ignoring } from './errors.ts'

/** Shows a reaction on the message that is being worked on. The gateway tries again if removing it fails. */
export function createWorkingIndicator(api: Api): NonNullable<Surface['showWork']> {
  // A reaction stays, so it need not be added every few seconds.
  const indicators = new Cache<{ isShown: boolean }>(3_600_000)

  return async (timestamp, address, isWorking, signal) => {
    const place = parseAddress(address)
    if ('user' in place) return
    const indicator = await indicators.get(`${place.channel}/${timestamp}`, async () => ({ isShown: false }))
    // No reaction is added while a rate limit delays the removal of old ones.
    const isLimited = api.limitedForMs('reactions.add') + api.limitedForMs('reactions.remove') > 0
    if (isWorking && (indicator.isShown || isLimited)) return
    const reaction = { channel: place.channel, timestamp, name: 'eyes' }
    await api.call(isWorking ? 'reactions.add' : 'reactions.remove', reaction, signal).catch(ignoring())
    indicator.isShown = isWorking
  }
}
