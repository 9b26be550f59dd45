import { type CallOptions, type Client, createClient } from '@turnkeep/client'
import type { OperationName, Output, Params } from '@turnkeep/contracts'
import { BASE_PATH } from './base-path.ts'

/** A page says soon that the server is away, and asks again when it is back. */
export const client: Client = createClient({ url: location.origin + BASE_PATH, retryFor: 3000 })

/** The client's method for an operation's name. */
export function call<N extends OperationName>(
  name: N,
  params: Params<N>,
  options?: CallOptions,
): Promise<Output<N>> {
  const [group = '', verb = ''] = name.split(/\.(.*)/)
  // The client's types map names to methods, which the compiler cannot follow for an open `N`.
  return Reflect.get(Reflect.get(client, group), verb)(params, options)
}
