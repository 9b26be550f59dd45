import { type ReactNode, useEffect, useEffectEvent } from 'react'

/**
 * Keys of the whole page, such as `j` or `shift+a`. None counts when held down, or in a field, menu or dialog.
 * `calmMs` is the time since the component appeared, or since another key was pressed.
 */
export function useKeys(actions: Record<string, (calmMs: number) => void>): void {
  const press = useEffectEvent((event: KeyboardEvent, calmMs: number) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return
    if (
      document.querySelector(':is(input, textarea, select):focus, [data-open]:is([role=dialog], [role=menu])')
    )
      return
    const action = actions[`${event.shiftKey ? 'shift+' : ''}${event.key.toLowerCase()}`]
    if (!action) return
    event.preventDefault()
    action(calmMs)
  })
  useEffect(() => {
    let last = { key: '', timeStamp: performance.now() }
    let calmSince = last.timeStamp
    function listener(event: KeyboardEvent): void {
      if (event.key !== last.key) calmSince = last.timeStamp
      last = event
      press(event, event.timeStamp - calmSince)
    }
    addEventListener('keydown', listener)
    return () => removeEventListener('keydown', listener)
  }, [])
}

export function Key({ children }: { children: string }): ReactNode {
  return (
    <kbd
      aria-hidden
      className="pointer-coarse:hidden min-w-4 rounded border border-current/30 px-1 text-center font-sans text-[11px] leading-4"
    >
      {children}
    </kbd>
  )
}
