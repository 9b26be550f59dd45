import { translated } from './language.ts'

export const signIn = translated(
  {
    title: 'Sign in',
    heading: 'Sign in to Turnkeep',
    withProvider: (label: string) => `Continue with ${label}`,
    or: 'or',
    token: 'Token',
    forLink: 'For a link that signs you in, run this on the server:',
    signOut: 'Sign out',
    badToken: 'This token is unknown, has expired or was revoked. Ask an admin for a new one.',
    badLink: 'This link was used or has expired. Get a new one as shown below.',
    link: {
      title: (who: string) => `Sign in as ${who}?`,
      roleAndIssuer: (role: string, issuer: string) => `Role: ${role} · Issuer: ${issuer}`,
      hint: 'Whoever made this link can read what you write under that name. Use it only if you asked for it.',
      signedIn: (who: string) => `You are already signed in as ${who}.`,
      stay: 'Stay signed in',
      confirm: 'Use the link',
    },
    failures: {
      unreachable: 'The identity provider cannot be reached. Try again shortly.',
      expired: 'That sign-in took too long, or began in another browser. Try again.',
      refused: 'The identity provider did not sign you in. Try again, or ask an admin.',
      invalid:
        'The identity provider’s answer was not accepted. An admin finds the cause in the server’s log.',
      no_role: 'Your account has no role here. Ask an admin for access.',
    },
  },
  {
    title: '登录',
    heading: '登录 Turnkeep',
    withProvider: (label) => `使用 ${label} 继续`,
    or: '或',
    token: '令牌',
    forLink: '如需一次性登录链接，请在服务器上运行：',
    signOut: '退出登录',
    badToken: '此令牌无效、已过期或已被吊销。请向管理员申请新令牌。',
    badLink: '此链接已被使用或已过期。请按下方说明获取新链接。',
    link: {
      title: (who) => `以 ${who} 的身份登录？`,
      roleAndIssuer: (role, issuer) => `角色：${role} · 签发方：${issuer}`,
      hint: '此链接的创建者可以读到你以该身份写下的内容。请仅在链接由你本人申请时使用。',
      signedIn: (who) => `你已作为 ${who} 登录。`,
      stay: '保持当前登录',
      confirm: '使用此链接',
    },
    failures: {
      unreachable: '无法连接身份提供方，请稍后重试。',
      expired: '登录已超时，或是在其他浏览器中发起的。请重试。',
      refused: '身份提供方未允许登录。请重试或联系管理员。',
      invalid: '身份提供方的响应未通过验证。管理员可在服务器日志中查看原因。',
      no_role: '你的账户在此没有角色。请向管理员申请访问权限。',
    },
  },
)
