import { LogOut } from 'lucide-react'
import type { ReactNode } from 'react'
import { BASE_PATH } from '../api/base-path.ts'
import { client } from '../api/client.ts'
import { forgetAll } from '../chat/kept.ts'
import { t } from '../text/index.ts'
import { MenuItem } from '../ui/menu.tsx'
import { toastError } from '../ui/toast.tsx'

export function SignOutItem(): ReactNode {
  return (
    <MenuItem
      icon={LogOut}
      onClick={() =>
        client.session
          .close()
          .then(forgetAll)
          .then(() => location.assign(`${BASE_PATH}/`), toastError)
      }
    >
      {t.signIn.signOut}
    </MenuItem>
  )
}
