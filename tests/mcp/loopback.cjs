/** A preload that keeps servers with no option for their host on 127.0.0.1. They read their port at once. */
const { Server } = require('node:net')

Server.prototype.listen = function listen(port, ...rest) {
  const onListening = rest.find((argument) => typeof argument === 'function')
  if (onListening) this.once('listening', onListening)
  // With a host, the public `listen` binds only after a lookup.
  this._listen2('127.0.0.1', Number(port), 4, 511)
  return this
}
