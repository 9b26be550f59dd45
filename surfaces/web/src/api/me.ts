import { type Operation, type OperationName, type Output, operations } from '@turnkeep/contracts'
import { type Context, createContext, use } from 'react'

export type Me = Output<'me.get'>

export const MeContext: Context<Me | null> = createContext<Me | null>(null)

/** Who is signed in. */
export function useMe(): Me {
  const me = use(MeContext)
  if (!me) throw new Error('useMe is for pages inside the shell')
  return me
}

/** Whether the reader's role may call the operation. It only hides controls: the server decides. */
export function useMay(name: OperationName): boolean {
  const operation: Operation = operations[name]
  return operation.roles.includes(useMe().role)
}
