import { translated } from './language.ts'

export const automation = translated({ title: 'Automation' }, { title: '自动化' })
