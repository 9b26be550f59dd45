import './jitless.ts'
import './theme.css'
import { createRoot } from 'react-dom/client'
import { enterBasePath } from './api/base-path.ts'
import { App } from './shell/app.tsx'
import { applyTheme } from './shell/theme.ts'
import { language } from './text/language.ts'

enterBasePath()
applyTheme()
document.documentElement.lang = language

const root = document.getElementById('root')
if (root) createRoot(root).render(<App />)
