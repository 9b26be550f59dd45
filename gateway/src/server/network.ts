/** The entry point `@turnkeep/gateway/network`, through which a command uses the proxy without loading the server. */
export { openSocket, readProxySettings, useProxy } from '@turnkeep/runtime/network'
