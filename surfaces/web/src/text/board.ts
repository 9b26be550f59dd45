import { translated } from './language.ts'

export const board = translated({ title: 'WorkBoard' }, { title: '工作看板' })
