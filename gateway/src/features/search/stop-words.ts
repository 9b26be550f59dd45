/**
 * Words that say nothing of a text's subject. A stop word of another language is listed only if it is not also an
 * English word.
 */

const ENGLISH = `
  a about above after again all also am an and any anything are aren't as at be because been before being
  below between both but by can can't cannot could couldn't did didn't do does doesn't doing don't down during
  each either ever for from had hadn't has hasn't have haven't having he hello her here hers herself hey hi him
  himself his how i if in into is isn't it its itself just let me might more most much must my myself no nor
  not now of off ok okay on once only onto or other our ours ourselves out over please same shall she should
  shouldn't so some something such than thank thanks that the their theirs them themselves then there these
  they this those though through to too under until up upon us very was wasn't we were weren't what when where
  whether which while who whom whose why will with within won't would wouldn't yes yet you your yours yourself`

const FRENCH =
  'au aux avec ce cette dans de des du elle est et il je la le les ne nous pas que qui sur un une vous'
const GERMAN = 'auf das dem der ein eine einen fur ich ist nicht sich sie sind und von wie wir zu'
const SPANISH = 'como del el en es esta las los para por se una y'

export const STOP_WORDS: ReadonlySet<string> = new Set(
  [ENGLISH, FRENCH, GERMAN, SPANISH].join(' ').trim().split(/\s+/),
)

/** Chinese and Japanese pronouns and particles. */
export const STOP_CHARACTERS: ReadonlySet<string> = new Set(
  '的了是我你您他她它们們在有和也都就吗嗎呢吧啊这這那哪个個么麼什不很谁誰私僕何はがをにのでともへかよね',
)

/** Japanese endings and function words of several characters. */
export const STOP_KANA: RegExp =
  /ください|ありがとう|について|でしょう|ありま[すせ]ん?|[でま]した|ません|[しっ]ていま?[する]|[でま]す|[こそあど][れの]|どこ|いつ|から|まで|する|し[たて]|ない|こと/gu
