import { translated } from './language.ts'

export const overview = translated({ title: 'Overview' }, { title: '总览' })
