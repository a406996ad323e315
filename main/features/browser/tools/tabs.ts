// Opening, listing and closing tabs.

import { z } from 'zod'
import { defineTool, reply, replyWithNote, type Tool } from '../../../core/gate/tool.ts'
import type { SiteAction } from '../../../core/permissions/site.ts'
import { isWithin } from '../../../core/permissions/site-pattern.ts'
import { expected } from '../../../lib/diagnostics.ts'
import type { OwnAction } from '../../../model/action.ts'
import { Failure, toFailure } from '../../../model/failure.ts'
import { BrowserSession } from '../browser-session.ts'
import { tabIdOf } from '../profiles.ts'
import { bareAddress, siteOf } from '../sites.ts'
import {
  findInput,
  findTab,
  LOOKS,
  normalPatterns,
  type Parts,
  previewSites,
  sitesInput,
  urlInput,
} from './parts.ts'

export function openTool(parts: Parts): Tool {
  const { profiles, separate } = parts
  return defineTool({
    name: 'browser_open',
    description:
      "Open a background tab in the user's signed-in browser, or your own localhost server in a separate one. sites: URL patterns to ask for, like https://a.com/*. find: give only the lines with this text.",
    input: z.strictObject({ url: urlInput, sites: sitesInput.optional(), find: findInput.optional() }),
    annotations: {},
    async plan(input, { client }): Promise<SiteAction & { url: string; find?: string }> {
      const { href } = new URL(input.url)
      const personal = {
        ...parts.sites.actionOn(href, normalPatterns(input.sites)),
        url: href,
        find: input.find,
      }
      const isPaired = profiles.paired.length > 0
      // A client that names sites, or holds this one, means the user's browser.
      if (isPaired && (personal.patterns.length > 0 || isWithin(parts.sites.scopeOf(client.id), href)))
        return personal
      const ownPorts = await separate.portsIfServed(client, href)
      if (ownPorts && (!isPaired || separate.isAllowed(client.id)))
        return { ...personal, patterns: [], ownPorts }
      if (isPaired) return personal
      throw new Failure(
        'unavailable',
        `${profiles.whyNone().message} Without it, you can open only a localhost port on which a job of yours listens.`,
      )
    },
    summary: ({ url, ownPorts }) =>
      `open ${bareAddress(url).slice(0, 200)} in ${ownPorts ? 'a separate' : 'your'} browser`,
    preview: (plan) => previewSites(plan),
    async run(plan, context) {
      const { client } = context
      const { profile, sites } = plan.ownPorts
        ? await separate.start(client.id, plan.url)
        : { profile: profiles.latest, sites: parts.sites }
      const handle = { profile, tab: await profile.order(client.id, 'create', { title: client.name }) }
      try {
        const session = new BrowserSession(sites, handle, plan, context)
        const seen = await session.take({ do: 'navigate', url: plan.url })
        return parts.pages.reply(session, seen, { find: plan.find })
      } catch (error) {
        // The client has no id for this tab, unless it was told to come back to it.
        if (toFailure(error).code !== 'approval_pending')
          await profile
            .order(client.id, 'close', { tab: handle.tab })
            .catch(expected('The tab may be closed'))
        throw error
      }
    },
  })
}

export function tabsTool({ profiles, sites, separate }: Parts): Tool {
  return defineTool({
    name: 'browser_tabs',
    description: "List your tabs, and the user's on granted sites. sites: ask for more.",
    input: z.strictObject({ sites: sitesInput.optional() }),
    annotations: LOOKS,
    plan(input): SiteAction | OwnAction {
      if (!input.sites?.length) return { kind: 'own' }
      if (profiles.paired.length === 0) throw profiles.whyNone()
      return { kind: 'site', url: null, patterns: normalPatterns(input.sites) }
    },
    summary: (plan) =>
      plan.kind === 'site' ? `use your browser on ${plan.patterns.join(', ')}` : 'list its tabs',
    preview: (plan) => (plan.kind === 'site' ? previewSites(plan) : []),
    async run(_plan, { client, signal }) {
      const own = await separate.running(client.id)
      const browsers = [...profiles.paired.map((profile) => ({ profile, sites })), ...(own ? [own] : [])]
      const lists = browsers.map(async (browser) =>
        (await browser.profile.order(client.id, 'tabs', {}, { signal })).map((info) => ({
          ...info,
          ...browser,
        })),
      )
      const found = (await Promise.all(lists))
        .flat()
        .map((info) => ({ ...info, scope: info.sites.scopeOf(client.id) }))
      const scope = sites.scopeOf(client.id)
      const tabs = found
        .filter(({ isUsers, url, scope }) => !isUsers || isWithin({ ...scope, allow: scope.granted }, url))
        .map(({ url, title, isUsers, scope, ...handle }) => ({
          tab_id: tabIdOf(handle),
          owner: isUsers ? 'user' : 'you',
          ...(isWithin(scope, url)
            ? { url: url.slice(0, 500), title: title.slice(0, 200), paused: false }
            : { url: siteOf(url), title: '', paused: true }),
        }))
      const lines = tabs.map(
        (tab) =>
          `${tab.tab_id} ${tab.paused ? '(outside your sites)' : JSON.stringify(tab.title)} ${tab.url}${tab.owner === 'user' ? " (the user's)" : ''}`,
      )
      const held = `Your sites: ${scope.allow.join(', ') || 'none'}.`
      return reply([...(lines.length > 0 ? lines : ['No tabs.']), held].join('\n'), {
        tabs,
        sites: scope.allow,
      })
    },
  })
}

export function closeTool(parts: Parts): Tool {
  return defineTool({
    name: 'browser_close',
    description: 'Close a tab of yours.',
    input: z.strictObject({ tab_id: z.string() }),
    annotations: { openWorldHint: false },
    plan: async ({ tab_id }, { client }) =>
      ({ kind: 'own', tabId: tabIdOf((await findTab(parts, client.id, tab_id)).handle) }) as const,
    summary: ({ tabId }) => `close its tab ${tabId}`,
    async run({ tabId }, { client, signal }) {
      const { profile, tab } = (await findTab(parts, client.id, tabId)).handle
      await profile.order(client.id, 'close', { tab }, { signal })
      return replyWithNote([], [`Closed ${tabId}.`], { tab_id: tabId })
    },
  })
}
