import { translated } from './language.ts'

export const inbox = translated({ title: 'Inbox' }, { title: '收件箱' })
