// Maven's settings without their secrets. Maven notes which mirror each package came from, and uses none of the
// user's packages unless it has that mirror too.

/** Only these are copied. The others hold passwords, or name a folder that a sandbox does not show. */
const KEPT = ['offline', 'mirrors', 'profiles', 'activeProfiles', 'pluginGroups']

const element = (name: string): RegExp => new RegExp(`<${name}(?:\\s[^>]*)?(?<!/)>[^]*?</${name}\\s*>`, 'g')

export function mavenSettingsWithoutSecrets(xml: string): string {
  // A profile's properties are where people keep tokens and passphrases.
  const text = ['servers', 'proxies', 'properties']
    .reduce((rest, name) => rest.replace(element(name), ''), xml.replace(/<!--[\s\S]*?-->/g, ''))
    .replace(/(\bhttps?:\/\/)[^\s/<]*@/gi, '$1')
  return `<settings>\n${KEPT.flatMap((name) => text.match(element(name)) ?? []).join('\n')}\n</settings>\n`
}
