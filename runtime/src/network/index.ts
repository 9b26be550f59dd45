/** Outgoing connections. This is an entry point of its own, so that a command can use the proxy and load no more. */
import { readProxySettings, settingsInUse, type Variables } from './proxies.ts'

export { createAgent } from './agent.ts'
export { currentProxySettings, proxyFor, readProxySettings } from './proxies.ts'
export { openSocket } from './sockets.ts'

/**
 * Sends this process's connections through the proxy that the variables name, until the returned function is called.
 * If they name none, nothing is loaded or changed.
 */
export async function useProxy(variables: Variables): Promise<() => void> {
  const settings = readProxySettings(variables)
  if (!settings) return () => {}
  const { installDispatcher, removeDispatcher } = await import('./dispatcher.ts')
  if (settingsInUse.push(settings) === 1) installDispatcher()
  return () => {
    if (!settingsInUse.includes(settings)) return
    settingsInUse.splice(settingsInUse.indexOf(settings), 1)
    if (settingsInUse.length === 0) removeDispatcher()
  }
}
