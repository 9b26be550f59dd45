import { translated } from './language.ts'

export const inspector = translated({ title: 'Conversations' }, { title: '会话' })
