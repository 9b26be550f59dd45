import { translated } from './language.ts'

export const signIn = translated({ title: 'Sign in' }, { title: '登录' })
