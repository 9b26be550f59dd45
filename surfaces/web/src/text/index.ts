/** The catalogue: every word that the console shows. */
import { agents } from './agents.ts'
import { approvals } from './approvals.ts'
import { automation } from './automation.ts'
import { board } from './board.ts'
import { chat } from './chat.ts'
import { connections } from './connections.ts'
import { inbox } from './inbox.ts'
import { inspector } from './inspector.ts'
import { overview } from './overview.ts'
import { shell } from './shell.ts'
import { signIn } from './sign-in.ts'
import { ui } from './ui.ts'

export const t = {
  agents,
  approvals,
  automation,
  board,
  chat,
  connections,
  inbox,
  inspector,
  overview,
  shell,
  signIn,
  ui,
}
