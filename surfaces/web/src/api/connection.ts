/** Whether the server can be reached, as the streams that stay open find it. */
import { useSyncExternalStore } from 'react'

const broken = new Set<string>()
const listeners = new Set<() => void>()

export function reportConnection(stream: string, connected: boolean): void {
  if (connected) broken.delete(stream)
  else broken.add(stream)
  for (const listener of listeners) listener()
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

export function useConnected(): boolean {
  return useSyncExternalStore(subscribe, () => broken.size === 0)
}
