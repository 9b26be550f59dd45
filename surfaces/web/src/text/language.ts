export const LANGUAGES = { en: 'English', 'zh-CN': '简体中文' } as const
export type Language = keyof typeof LANGUAGES

const KEY = 'turnkeep.language'

const wanted = localStorage.getItem(KEY) ?? navigator.languages.find((tag) => /^(en|zh)\b/.test(tag))

/** Fixed while the page lives, so that text and formats need no hook. */
export const language: Language = wanted?.startsWith('zh') ? 'zh-CN' : 'en'

/** The reader's own variant of the language, such as en-GB, for dates and numbers. */
export const locale: string =
  language === 'en' ? (navigator.languages.find((tag) => /^en(-[A-Z]{2})?$/.test(tag)) ?? 'en') : language

export function switchLanguage(next: Language): void {
  localStorage.setItem(KEY, next)
  location.reload()
}

/** One part of the catalogue. The Chinese must have exactly the shape of the English. */
export function translated<Text>(english: Text, chinese: NoInfer<Text>): Text {
  return language === 'en' ? english : chinese
}

/** For a name from an open set: its words if the catalogue has some, else the name itself. */
export function wordFor(words: Record<string, string>, name: string): string {
  return (Object.hasOwn(words, name) && words[name]) || name
}
