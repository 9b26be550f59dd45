import { describePrincipal } from '@turnkeep/contracts'
import { ChevronsUpDown } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useMe } from '../api/me.ts'
import { SignOutItem } from '../sign-in/sign-out.tsx'
import { t } from '../text/index.ts'
import { LANGUAGES, language, switchLanguage } from '../text/language.ts'
import { Menu, MenuChoice, MenuSeparator } from '../ui/menu.tsx'
import { chooseTheme, chosenTheme } from './theme.ts'

export function AccountMenu(): ReactNode {
  const { principal, role } = useMe()
  const name = describePrincipal(principal)
  const [theme, setTheme] = useState(chosenTheme)
  return (
    <Menu
      trigger={
        <button
          type="button"
          title={t.shell.account}
          className="flex h-9 w-full items-center gap-2 rounded-md px-2 hover:bg-hover"
        >
          <span
            aria-hidden
            className="grid size-5 shrink-0 place-items-center rounded-full bg-accent-wash font-semibold text-[10px] text-accent uppercase"
          >
            {[...name][0]}
          </span>
          <span className="truncate font-medium">{name}</span>
          <span className="shrink-0 text-soft text-xs">{t.ui.roles[role]}</span>
          <ChevronsUpDown className="ml-auto size-3.5 text-soft" />
        </button>
      }
    >
      <MenuChoice
        label={t.shell.theme}
        options={t.shell.themes}
        value={theme}
        onChange={(next) => {
          chooseTheme(next)
          setTheme(next)
        }}
      />
      <MenuSeparator />
      <MenuChoice label={t.shell.language} options={LANGUAGES} value={language} onChange={switchLanguage} />
      <MenuSeparator />
      <SignOutItem />
    </Menu>
  )
}
