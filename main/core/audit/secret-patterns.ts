// The shapes of other people's secrets. Each pattern starts at a fixed word and has at most one open-ended
// run, which is consumed when it matches, so hostile text costs linear time.

export const REDACTED = '[redacted]'

const SECRET_WORD = [
  'token',
  'secrets?',
  'pass(?:word|wd|phrase)',
  '(?<![a-z])(?:pass|auth|pat|sig|signature)',
  'credentials?',
  '(?:api|access|secret|private|[_-])key',
  '_pwd',
].join('|')
/** The end of a name such as GITHUB_TOKEN, --api-key or SECRET_KEY_BASE. */
const SECRET_NAME = String.raw`(?:${SECRET_WORD})(?:[_\d]\w{0,30})?`
const SECRET_HEADER = 'authorization|cookie'

// A value stops short of a substitution, so that a command cannot hide in the log by posing as a secret.
const BARE = String.raw`(?:\\.|(?!\$\()[^\s"'\x60;&|<>()\\]){1,8192}`
const DOUBLE_QUOTED = String.raw`(?:\\[^"]|\\"(?![\s,}])|(?!\$\()[^"\x60\n\\]){1,8192}`
const VALUE = String.raw`(?:\$?'[^'\n]{1,8192}|\\?"${DOUBLE_QUOTED}|${BARE})`

/** The rest of one command, within a bound. A backslash continues it on the next line. */
const ARGUMENTS = String.raw`(?:[^\n;&|]|(?<=\\)\n){0,200}?`
/** The blanks beside a pipe. */
const GAP = String.raw`(?:\s|\\\n){0,16}`

/** Commands that take a secret after a flag whose name does not say so. */
const SECRET_FLAGS: readonly (readonly [command: string, flags: string])[] = [
  [String.raw`mysql\w{0,8}|mariadb`, '-p'],
  [
    'sshpass|mongo(?:sh|dump|restore|export|import)|(?:docker|podman|buildah|skopeo|registry|az|oc|cf) login',
    '-p ?',
  ],
  ['(?:redis|valkey)-cli', '(?:-a|AUTH|auth) '],
  ['secret set', '(?:--body|--value)[ =]|-b ?'],
  ['secretsmanager', '--secret-string[ =]'],
  ['create secret', String.raw`--from-literal[ =][\w.-]{1,100}=`],
  ['ldap(?:search|add|modify|delete|whoami)|add-(?:generic|internet)-password', '-w '],
  ['sqlcmd|zip|unzip', '-P '],
  ['ssh-keygen', '-[NP] '],
]

const STDIN_READERS = [
  `login${ARGUMENTS} --(?:password-stdin|with-token|stdin)`,
  'secret (?:set|put|create)',
  'chpasswd',
  'passwd --stdin',
  `gpg${ARGUMENTS} --passphrase-fd[ =]0`,
  'sudo -k?S',
].join('|')
/** A command that reads a secret from its standard input, with up to three words before the telling one. */
const READS_SECRET = String.raw`(?:[\w./-]{1,60} ){0,3}?(?:${STDIN_READERS})\b`

/** A command whose whole standard input is a secret. */
export const SECRET_INPUT = new RegExp(String.raw`^\s{0,8}${READS_SECRET}`)

const VENDOR_TOKENS = [
  // Drawbridge keeps only hashes of its own tokens, so after a restart it cannot know them by value.
  String.raw`db[abcprs]_[\w-]{40}`,
  String.raw`gh[pousr]_\w{20}`,
  String.raw`github_pat_\w{20}`,
  String.raw`gl(?:pat|rt|dt|ptt)-[\w-]{16}`,
  String.raw`npm_[A-Za-z\d]{30}`,
  String.raw`pypi-AgE[\w-]{20}`,
  String.raw`sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16}`,
  String.raw`sk-[A-Za-z\d]{20}`,
  String.raw`[sr]k_(?:live|test)_\w{10}`,
  String.raw`whsec_\w{20}`,
  String.raw`(?:xox[abeprs]|xapp)-[\w-]{10}`,
  String.raw`(?:AKIA|ASIA)[A-Z\d]{16}`,
  String.raw`AIza[\w-]{30}`,
  String.raw`GOCSPX-[\w-]{20}`,
  String.raw`ya29\.[\w-]{20}`,
  String.raw`(?:hf|gsk)_[A-Za-z\d]{30}`,
  String.raw`xai-[A-Za-z\d]{40}`,
  String.raw`do[opr]_v1_\w{40}`,
  String.raw`dckr_pat_[\w-]{20}`,
  String.raw`shp(?:at|ca|pa|ss)_\w{30}`,
  String.raw`lin_api_\w{30}`,
  String.raw`hv[sb]\.[\w-]{20}`,
  String.raw`tskey-[\w-]{20}`,
  String.raw`SG\.[\w-]{20,30}\.[\w-]{20}`,
  String.raw`AGE-SECRET-KEY-1\w{20}`,
  // A JSON Web Token.
  String.raw`eyJ[\w-]{8,1024}\.[\w-]{2,8192}\.`,
].join('|')

/** Group 1 is what introduces the secret, and stays. Group 2 is the secret. */
export const SECRET_PATTERNS: readonly RegExp[] = [
  /(-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----)((?:Proc-Type:|DEK-Info: [\w-]{1,20}|[\s\\A-Za-z\d+/=,])+)/g,
  // A summary may have been shortened before the "@", and then has an ellipsis there.
  /(:\/\/[^\s/:@'"]{0,256}:)([^\s/'"]{1,1024})(?=@|\u2026)/g,
  /(:\/\/)([\w-]{20,256})(?=@)/g,
  /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)([\w/-]+)/g,
  new RegExp(
    String.raw`(authorization\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\\?["']?(?:(?:bearer|basic|token|digest|apikey|bot)[ \t]{1,4})?)(${BARE})`,
    'gi',
  ),
  /(\bBearer[ \t]{1,4})([\w.~+/=-]{8,})/g,
  /(\bcookie:[ \t]{0,4})((?:[\w.-]{1,128}=[^\s;'"`$]{0,4096}(?:; ?)?){1,64})/gi,
  new RegExp(String.raw`(${SECRET_NAME}(?:=|\\?["']?[ \t]{0,4}[:=][ \t]{0,4}))(?!=)(${VALUE})`, 'gi'),
  new RegExp(String.raw`((?<![\w-])--?[\w-]{0,30}?(?:${SECRET_WORD})[ \t]{1,4})(?!-)(${VALUE})`, 'gi'),
  new RegExp(
    String.raw`(\b(?:set|setenv)(?: -\w{1,8})? [\w.:/@-]{0,100}?${SECRET_NAME}[ \t]{1,4})(${VALUE})`,
    'gi',
  ),
  new RegExp(
    String.raw`(\s(?:-u|--user|--proxy-user)[ =]?["']?(?!\d{1,10}:\d)[\w.@+-]{0,128}:)(?!//)(${BARE})`,
    'g',
  ),
  ...SECRET_FLAGS.map(
    ([command, flags]) =>
      new RegExp(String.raw`(\b(?:${command})(?= )${ARGUMENTS} (?:${flags}))(${VALUE})`, 'g'),
  ),
  /([?&](?:key|appid|code|jwt|pwd|session(?:_?id)?)=)((?:(?!\$\()[^\s"'`;&|<>()#\\]){1,8192})/gi,
  new RegExp(
    String.raw`(\b(?:echo(?: -[ne]{1,2})?|printf(?: ["']?%s(?:\\n)?["']?)?) {1,4})(${VALUE})(?=["']?${GAP}\|${GAP}${READS_SECRET})`,
    'g',
  ),
  new RegExp(
    String.raw`(\b(?:${STDIN_READERS})${ARGUMENTS}<<(?:< {0,4}|-? ?["']?\w{1,30}["']?\n\t{0,8}))(${VALUE})`,
    'g',
  ),
  new RegExp(String.raw`(?<![\w-])()((?:${VENDOR_TOKENS})[\w-]*)`, 'g'),
]

/** Matches wherever one of the patterns could. Most text has none of this, and skips them all. */
export const SECRET_HINT = new RegExp(
  String.raw`${SECRET_WORD}|${SECRET_HEADER}|PRIVATE KEY|://|hooks|Bearer|\s--?(?:u|proxy-user)|[?&]\w+=|${SECRET_FLAGS.map(([command]) => command).join('|')}|login|sudo|(?<![\w-])(?:${VENDOR_TOKENS})`,
  'i',
)

/** A field whose whole value is a secret. */
export const SECRET_FIELD = new RegExp(`(?:${SECRET_NAME}|${SECRET_HEADER})$`, 'i')
