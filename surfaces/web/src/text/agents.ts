import { translated } from './language.ts'

export const agents = translated({ title: 'Agents' }, { title: '智能体' })
