import type { TextList } from '../../preload/contract/control.ts'

interface ListWords {
  title: string
  /** One entry, as in "Add command". */
  noun: string
  description: string
  example: string
  /** Strict ignores the list. */
  lenient?: boolean
}

export const LISTS: Record<TextList, ListWords> = {
  commands: {
    title: 'Commands',
    noun: 'command',
    description:
      'A confined command that starts with these words runs without asking. Each part of a pipeline must match.',
    example: 'npm test',
  },
  exactCommands: {
    title: 'Exact commands',
    noun: 'exact command',
    description:
      'Each runs confined without asking, only as it is written and only in the folder before the $.',
    example: '~/code/shop$ rm -rf build',
  },
  unconfinedCommands: {
    title: 'Unconfined commands',
    noun: 'unconfined command',
    description: 'These exact commands run outside the sandbox.',
    example: 'git push',
    lenient: true,
  },
  serverTools: {
    title: 'Server tools',
    noun: 'server tool',
    description:
      'These tools of your servers run without asking. A rule with @ holds only until its tool’s definition changes.',
    example: 'github__list_issues',
  },
  hosts: {
    title: 'Hosts',
    noun: 'host',
    description:
      'A client whose network goes by host connects to these without asking. A host with no port covers 80, 443 and 22. An exact name may also lead to this machine or your private network.',
    example: 'registry.example.com, *.example.org or localhost:5432',
  },
  sites: {
    title: 'Sites',
    noun: 'site',
    description: 'Clients may use your browser on these sites.',
    example: 'https://docs.example.com/*',
    lenient: true,
  },
  apps: {
    title: 'Apps',
    noun: 'app',
    description: 'Clients may see and control these programs while they are open. Starting one still asks.',
    example: '/usr/bin/gimp',
    lenient: true,
  },
  git: {
    title: 'Git',
    noun: 'git rule',
    description:
      'Confined git may fetch, push or sign in your name. A push that forces, deletes, or changes the default branch or an existing tag still asks.',
    example: 'push github.com/acme/shop',
  },
  env: {
    title: 'Environment variables',
    noun: 'variable',
    description: 'Commands get a small base environment and these. Every client can read their values.',
    example: 'NODE_OPTIONS',
  },
  redirectUris: {
    title: 'Redirect targets',
    noun: 'redirect target',
    description: 'When a remote client asks for consent, these OAuth redirect targets are shown as yours.',
    example: 'https://example.com/oauth/callback',
  },
}
