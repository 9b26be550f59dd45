import { type ReactNode, useEffect, useEffectEvent } from 'react'

/** Keys of the whole page, such as `j` or `shift+a`. None counts when held down, or in a field, menu or dialog. */
export function useKeys(actions: Record<string, () => void>): void {
  const press = useEffectEvent((event: KeyboardEvent) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return
    if (
      document.querySelector(':is(input, textarea, select):focus, [data-open]:is([role=dialog], [role=menu])')
    )
      return
    const action = actions[`${event.shiftKey ? 'shift+' : ''}${event.key.toLowerCase()}`]
    if (!action) return
    event.preventDefault()
    action()
  })
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => press(event)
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
