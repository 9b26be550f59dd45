/**
 * A hook is a point at which lower code lets features take part without naming them. The file that reaches the point
 * defines the hook, and a feature lists `hook.on(listener)` among its `hooks`. Listeners run one after the other, in
 * the order of the list in `server/features.ts`.
 */
import { Context, Layer } from 'effect'

export interface Hook<Listener> {
  on(listener: Listener): HookRegistration
}

export interface HookRegistration {
  hook: object
  listener: unknown
}

export function defineHook<Listener>(): Hook<Listener> {
  const hook: Hook<Listener> = { on: (listener) => ({ hook, listener }) }
  return hook
}

export type ListenersOf = <Listener>(hook: Hook<Listener>) => readonly Listener[]

export class Hooks extends Context.Service<Hooks, { listenersOf: ListenersOf }>()('turnkeep/Hooks') {
  static layer(registrations: readonly HookRegistration[]): Layer.Layer<Hooks> {
    const byHook = new Map<object, unknown[]>()
    for (const { hook, listener } of registrations) byHook.set(hook, [...(byHook.get(hook) ?? []), listener])
    // `on` took only listeners of its own hook's type.
    const listenersOf = <Listener>(hook: Hook<Listener>): Listener[] => (byHook.get(hook) ?? []) as Listener[]
    return Layer.succeed(Hooks, { listenersOf })
  }
}
