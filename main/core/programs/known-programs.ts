// The programs, variables and file endings that pinning treats by name. Policy as data.

export const SHELLS = /^(sh|bash|dash|ash|zsh|ksh|mksh|fish)$/
export const PYTHONS = /^(python|pypy)[\d.]*$/
/** Their first operand is code, whatever it is called. */
export const INTERPRETERS =
  /^(node(js)?|bun|deno|tsx|ts-node|jiti|vite-node|(python|pypy|ruby|perl|php|lua)[\d.]*|luajit|java|dotnet|Rscript|julia|elixir|pwsh|osascript|tclsh|[gm]?awk|make|go|swift)$/
/** Words that an interpreter takes before its script. */
export const SUBCOMMANDS = /^(run|serve|watch)$/
export const INLINE_CODE_OPTIONS = /^(-[a-zA-Z]*[ce]|-p|-E|--eval|--print|eval)$/
/** Options whose value is the next word, so that it is not the script. */
export const VALUED_OPTIONS =
  /^(-r|-I|-C|-W|-X|-cp|--(require|import|loader|experimental-loader|preload|conditions|config|tsconfig|title|env-file(-if-exists)?))$/

/** They start another program, which is among their arguments. */
export const WRAPPERS =
  /^(env|exec|command|nohup|nice|setsid|stdbuf|time|timeout|xargs|sudo|busybox|cross-env|dotenv|dotenvx|uv|poetry|pipenv|pdm|hatch|conda|bundle|mise|asdf|direnv)$/
export const VENV_WRAPPERS = /^(uv|poetry|pipenv|pdm|hatch)$/
export const FOLDER_OPTIONS = /^(-C|--(chdir|directory|project|prefix|cwd|dir))$/

export const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|bun)$/
export const PACKAGE_RUNNERS = /^(npx|pnpx|bunx)$/
/** They fetch what they run. */
export const FETCHERS = /^(uvx|pipx|docker|podman|nix|jbang|dnx)$/
/** In a project, they can change what its package manager runs. */
export const PACKAGE_MANAGER_FILES = ['.npmrc', '.yarnrc', '.yarnrc.yml', '.pnpmfile.cjs', 'bunfig.toml']

/** Each names code that is loaded before the program's own. */
export const PRELOAD_VARIABLES =
  /^(LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES|NODE_OPTIONS|BUN_OPTIONS|BASH_ENV|ENV|PYTHONSTARTUP|RUBYOPT|PERL5OPT|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|JDK_JAVA_OPTIONS|CLASSPATH|DOTNET_STARTUP_HOOKS|npm_config_(node_options|script_shell))$/i
/** Each names folders from which code is loaded. */
export const SEARCH_VARIABLES =
  /^(LD_LIBRARY_PATH|DYLD_\w+_PATH|NODE_PATH|PYTHON(PATH|HOME|USERBASE)|RUBYLIB|PERL5LIB|ZDOTDIR|GCONV_PATH)$/
/** Each chooses a program, a config file that can name one, or where packages come from. */
export const STEERING_VARIABLES =
  /^(PATH|HOME|SHELL|EDITOR|VISUAL|PAGER|BROWSER|XDG_CONFIG_HOME|OPENSSL_(CONF|MODULES)|PYTHON(WARNINGS|BREAKPOINT)|GO(FLAGS|PROXY)|GEM_(HOME|PATH)|RUSTC(_WRAPPER)?|(npm_config|YARN|PIP|UV|GIT|BASH_FUNC)_.+)$/i

export const SCRIPT_ENDINGS =
  /\.([cm]?[jt]sx?|py[cwz]?|(ba|z)?sh|rb|p[lm]|php|lua|jar|dll|so|dylib|node|wasm|ps1|go|exs|jl|r)$/i
/** What a server writes to as it runs. Pinning it would ask again at every start. */
export const DATA_NAMES =
  /(\.(db|sqlite3?|duckdb|log|jsonl|ndjson|csv|tsv|txt|pid|lock|out|marker)|\/[^./]+)$/i
/** What Node and its kin try for a name that is not a file. */
export const IMPLIED_ENDINGS = [
  '.js',
  '.cjs',
  '.mjs',
  '.ts',
  '.json',
  '.node',
  '.rb',
  '/index.js',
  '/__main__.py',
]
