import { translated } from './language.ts'

export const chat = translated({ title: 'Chat' }, { title: '聊天' })
