// The files and folders that confinement treats by name. Policy as data: no logic lives here.

/** Credential stores, under home. They stay hidden when a folder that holds them is allowed. */
export const CREDENTIALS = [
  ...['.ssh', '.gnupg', '.password-store', '.pki', '.netrc', '.authinfo', '.authinfo.gpg', '.Xauthority'],
  ...['.git-credentials', '.config/git/credentials', '.cache/git/credential', '.git-credential-cache'],
  ...['.config/gh', '.config/hub', '.config/glab-cli', '.config/github-copilot', '.config/op', '.1password'],
  ...[
    '.aws',
    '.azure',
    '.kube',
    '.oci',
    '.config/gcloud',
    '.config/doctl',
    '.config/rclone',
    '.boto',
    '.s3cfg',
  ],
  ...['.docker', '.colima', '.lima', '.orbstack', '.rd', '.config/containers', '.cloudflared', '.fly'],
  ...[
    '.terraform.d',
    '.terraformrc',
    '.vault-token',
    '.pulumi/credentials.json',
    '.config/sops',
    '.wrangler',
  ],
  ...[
    '.npmrc',
    '.yarnrc.yml',
    '.pypirc',
    '.gem/credentials',
    '.cargo/credentials',
    '.cargo/credentials.toml',
  ],
  ...['.m2/settings.xml', '.gradle/gradle.properties', '.config/composer/auth.json', '.pgpass', '.my.cnf'],
  ...['.local/share/uv/credentials', '.config/pnpm/auth.ini'],
  ...['.claude.json', '.claude/.credentials.json', '.codex/auth.json', '.gemini/oauth_creds.json'],
  ...['.local/share/opencode/auth.json', '.cache/huggingface/token', '.local/share/keyrings', '.dbus'],
  ...['.local/share/kwalletd', '.config/pulse/cookie', '.mozilla', '.thunderbird', '.var/app', 'snap'],
  ...['.config/google-chrome', '.config/chromium', '.config/BraveSoftware', '.config/microsoft-edge'],
  ...['.config/1Password', '.config/Bitwarden', '.config/Signal', '.config/Slack', '.config/Claude'],
  ...['.bash_history', '.zsh_history', '.local/share/fish/fish_history', '.psql_history', '.mysql_history'],
  ...[
    'Library/Keychains',
    'Library/Cookies',
    'Library/Safari',
    'Library/Group Containers',
    'Library/Containers',
  ],
  ...['Google/Chrome', 'Chromium', 'BraveSoftware', 'Firefox', 'Claude', '1Password', 'Bitwarden'].map(
    (name) => `Library/Application Support/${name}`,
  ),
]

/** The system's, which only root's sandbox could read. */
export const SYSTEM_CREDENTIALS = [
  ...['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/gshadow-', '/etc/ssl/private', '/etc/krb5.keytab'],
  ...['rsa', 'ecdsa', 'ed25519'].map((kind) => `/etc/ssh/ssh_host_${kind}_key`),
  ...['/etc/NetworkManager/system-connections', '/etc/wireguard'],
]

/** In any folder: what a shell, git, an editor or an AI client runs without being asked. */
export const EXECUTES_LATER = [
  ...[
    '.husky',
    '.githooks',
    '.pre-commit-config.yaml',
    'lefthook.yml',
    '.lefthook.yml',
    'lefthook-local.yml',
  ],
  ...['.envrc', 'mise.toml', '.mise.toml', '.exrc', '.nvim.lua', '.dir-locals.el', '.devcontainer'],
  ...['.vscode/tasks.json', '.vscode/settings.json', '.vscode/launch.json', '.vscode/mcp.json'],
  ...['.idea/workspace.xml', '.idea/runConfigurations', '.zed/tasks.json', '.zed/settings.json'],
  ...['.mcp.json', 'LLM.config.json', 'opencode.json', 'opencode.jsonc', '.opencode', '.codex/config.toml'],
  ...['.cursor/mcp.json', '.cursor/hooks.json', '.gemini/settings.json', '.claude/hooks'],
  ...['.claude/settings.json', '.claude/settings.local.json'],
  ...['.profile', '.bashrc', '.bash_profile', '.bash_login', '.bash_logout', '.bash_aliases'],
  ...['.zshrc', '.zshenv', '.zprofile', '.zlogin', '.zlogout', '.gitconfig'],
]

/** The same in a git folder, and in those of its submodules and worktrees. */
export const GIT_EXECUTES_LATER = ['config', 'config.worktree', 'commondir', 'hooks']

/** The same under home only. */
export const HOME_EXECUTES_LATER = [
  ...['.xprofile', '.xinitrc', '.xsession', '.xsessionrc', '.pam_environment', '.tmux.conf', '.oh-my-zsh'],
  ...[
    '.vimrc',
    '.vim',
    '.emacs',
    '.emacs.d',
    '.vscode/extensions',
    '.cursor/extensions',
    '.cargo/config.toml',
  ],
  ...['.config', '.local/share/applications', '.local/share/systemd', '.local/share/dbus-1', 'bin'],
  ...['Library/LaunchAgents', 'Library/Application Support', 'Library/Preferences'],
]

/**
 * Under home: what the user has installed and trusted. Every sandbox shows these and the folders on the user's
 * PATH, under a layer where it can, and otherwise read-only.
 */
export const TOOLCHAINS = [
  ...['.nvm', '.volta', '.fnm', '.local/share/fnm', '.bun/bin', '.bun/install/global', '.deno/bin'],
  ...['.pyenv', '.local/share/uv/python', '.local/share/uv/tools', '.local/share/pipx', '.local/pipx'],
  ...['miniconda3', 'anaconda3', 'miniforge3', 'micromamba', '.pixi', '.rustup', '.cargo/bin', '.cargo/env'],
  ...['.rbenv', '.rvm', '.sdkman', '.jdks', '.ghcup', '.opam', 'go/bin', '.nix-profile', '.linuxbrew'],
  ...['.asdf', '.tool-versions', '.local/share/mise', '.local/bin', '.local/lib', '.cache/ms-playwright'],
  ...['.local/share/pnpm', 'Library/pnpm', '.config/yarn/global', '.local/share/gem', '.cache/node/corepack'],
  ...['.local/state/mise/trusted-configs', '.local/state/mise/ignored-configs'],
  ...['.local/share/direnv/allow', '.local/share/direnv/deny'],
]

/**
 * Under home: what the user's package managers have downloaded. Each is shown under a layer, or not at all. Name
 * no folder that also holds a tool's settings or logs, since those can hold its token.
 */
export const PACKAGE_CACHES = [
  ...['.npm/_cacache', '.npm/_npx', '.pnpm-store', '.cache/pnpm', '.cache/yarn', '.yarn/berry'],
  ...['.bun/install/cache', '.cache/deno/npm', '.cache/node-gyp', '.cache/electron', '.cache/Cypress'],
  ...['.cache/uv', '.cache/pip', '.cache/pypoetry', '.cache/pre-commit', '.conda/pkgs', '.conda/envs'],
  ...['.cargo/registry', '.cargo/git', 'go/pkg', '.nuget/packages', '.hex/packages', '.ivy2/cache'],
  ...['.m2/repository', '.m2/wrapper', '.gradle/caches/modules-2', '.gradle/wrapper', '.gradle/jdks'],
]

/** Under home, where tools keep their caches and state. Each owner has its own, which persist. */
export const CACHES = [
  ...[
    '.cache',
    '.config',
    '.local/share',
    '.local/state',
    '.npm',
    '.yarn',
    '.pnpm-store',
    '.node-gyp',
    '.bun',
  ],
  ...[
    '.cargo',
    'go',
    '.gradle',
    '.m2',
    '.ivy2',
    '.gem',
    '.bundle',
    '.nuget',
    '.dotnet',
    '.conda',
    '.hex',
    '.mix',
  ],
]

/** The system, as far as a sandbox sees it. Sockets live in /run, /tmp and /var, which are left out. */
export const SYSTEM = [
  ...[
    '/usr',
    '/bin',
    '/sbin',
    '/lib',
    '/lib32',
    '/lib64',
    '/libx32',
    '/etc',
    '/opt',
    '/nix/store',
    '/gnu/store',
  ],
  ...['/run/current-system', '/home/linuxbrew/.linuxbrew', '/var/lib/dpkg', '/var/cache/fontconfig'],
  ...['/var/lib/ca-certificates', '/sys/devices/system', '/sys/fs/cgroup'],
]
