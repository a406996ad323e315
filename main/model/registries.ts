// The hosts from which package managers install by default. One install often needs several of them.

export const REGISTRIES: Readonly<Record<string, readonly string[]>> = {
  npm: ['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com'],
  PyPI: ['pypi.org', 'files.pythonhosted.org'],
  'crates.io': ['crates.io', 'index.crates.io', 'static.crates.io'],
  Go: ['proxy.golang.org', 'sum.golang.org'],
  Maven: ['repo.maven.apache.org', 'repo1.maven.org'],
  Gradle: ['plugins.gradle.org', 'plugins-artifacts.gradle.org'],
  RubyGems: ['rubygems.org', 'index.rubygems.org'],
  NuGet: ['api.nuget.org'],
}

/** Hosts that the user can allow with one tick. */
export interface HostGroup {
  id: 'registries' | 'remotes'
  label: string
  /** Names what is in it. */
  detail: string
  hosts: readonly string[]
}

export function hostGroups(remoteHosts: readonly string[]): HostGroup[] {
  const remotes = [...new Set(remoteHosts)]
  const groups: HostGroup[] = [
    {
      id: 'registries',
      label: 'Package registries',
      detail: `${Object.keys(REGISTRIES).join(', ')}. Some of them also take uploads.`,
      hosts: Object.values(REGISTRIES).flat(),
    },
    {
      id: 'remotes',
      label: 'Git remotes',
      detail: `All of ${remotes.join(', ')}, not only your repositories.`,
      hosts: remotes,
    },
  ]
  return groups.filter(({ hosts }) => hosts.length > 0)
}
