// The public pages. They only inform: nothing on them can give consent.
import { hash } from 'node:crypto'
import { plainText } from '../../../../preload/visible-text.ts'
import type { PlainResponse } from '../../../model/bridge.ts'
import type { Consent } from './consents.ts'
import { PATHS } from './protocol.ts'
import { nameWarnings } from './target.ts'

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { margin: 0; padding: 8vh 16px; background: light-dark(#f8f9fb, #131519); color: light-dark(#191d26, #e9ebf0) }
main { max-width: 30rem; margin: auto; padding: 28px 32px; border-radius: 12px; overflow-wrap: anywhere;
  border: 1px solid light-dark(#e3e6ec, #292d36); background: light-dark(#fff, #1b1e24) }
h1 { margin: 0 0 8px; font-size: 20px }
a { color: light-dark(#3450c8, #9db0ff) }
dt, small { color: light-dark(#596173, #9ea6b5); font-size: 13px }
dd { margin: 0 0 12px }
dd > code { display: block; font-size: 13px }
#code { margin: 20px 0; padding: 14px; border-radius: 8px; text-align: center; letter-spacing: .12em;
  font: 600 32px ui-monospace, monospace; background: light-dark(#ebeffd, #212844) }
.warning { padding: 8px 12px; border-radius: 8px; font-size: 13px; background: light-dark(#fdf3dd, #30271a) }`

// Loading this same address again is all that the page ever does. Once there is an answer, that redirects.
const SCRIPT = `
const { status, stage } = document.body.dataset
async function watch() {
  const now = await fetch(status + '&stage=' + stage).then((answer) => answer.json()).catch(() => ({}))
  if (now.stage && now.stage !== stage) setTimeout(() => location.reload(), now.stage === 'gone' ? 2000 : 0)
  else setTimeout(watch, 1000)
}
watch()`

const sourceOf = (text: string): string => `'sha256-${hash('sha256', text, 'base64')}'`
const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': `default-src 'none'; style-src ${sourceOf(STYLE)}; script-src ${sourceOf(SCRIPT)}; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
  'x-frame-options': 'DENY',
  'referrer-policy': 'no-referrer',
}
const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
}

function inert(text: string): string {
  return plainText(text, Number.POSITIVE_INFINITY).replace(/[&<>"']/g, (mark) => ENTITIES[mark] as string)
}

function page(status: number, title: string, content: string, { head = '', data = '' } = {}): PlainResponse {
  const body = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>${title}</title>
<style>${STYLE}</style>
${head}
</head>
<body${data}>
<main>
<h1>${title}</h1>
${content}
</main>
</body>
</html>`
  return { status, headers: HEADERS, body }
}

export function waitingPage({ id, form, stage }: Consent, url: URL): PlainResponse {
  const here = inert(url.pathname + url.search)
  const isAsking = stage.kind === 'asking'
  const instruction = isAsking
    ? 'Drawbridge is asking on your computer. Check that it shows this code, and answer there.'
    : 'Other sign-ins are waiting ahead of this one. In Drawbridge, open <b>Clients</b> and enter this code under <b>Remote access</b>.'
  // The target's standing is left to the app, where the decision is made.
  const warnings = [...form.target.disguises, ...nameWarnings(form.name)]
  const content = `<p>${instruction}</p>
<p id="code">${form.code}</p>
<dl>
<dt>The client calls itself (its own claim, not verified)</dt>
<dd><bdi>${inert(form.name)}</bdi></dd>
<dt>Afterwards, this browser goes to</dt>
<dd><strong>${inert(form.target.host)}</strong>
<code id="target">${inert(form.target.uri)}</code></dd>
</dl>
${warnings.map((text) => `<p class="warning">${inert(text)}</p>`).join('\n')}
<small>This page moves on by itself once you have answered. If it does not, <a href="${here}">continue</a>.</small>
<script>${SCRIPT}</script>`
  return page(200, 'Confirm in Drawbridge', content, {
    head: `<noscript><meta http-equiv="refresh" content="2; url=${here}"></noscript>`,
    data: ` data-status="${PATHS.status}?id=${id}" data-stage="${isAsking ? 'asking' : 'held'}"`,
  })
}

/** `back` is offered as a link, for a target that nobody should reach without choosing to. */
export function errorPage(
  status: number,
  cause: string,
  back?: { host: string; address: string },
): PlainResponse {
  const link = back ? `\n<p><a href="${inert(back.address)}">Return to ${inert(back.host)}</a></p>` : ''
  return page(status, 'This sign-in cannot go on', `<p>${inert(cause)}</p>${link}`)
}

export function redirect(location: string): PlainResponse {
  return { status: 302, headers: { location, 'referrer-policy': 'no-referrer' } }
}
