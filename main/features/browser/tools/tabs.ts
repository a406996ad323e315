// Opening, listing and closing tabs.

import { z } from 'zod'
import { defineTool, reply, type Tool } from '../../../core/gate/tool.ts'
import type { SiteAction } from '../../../core/permissions/site.ts'
import { isWithin } from '../../../core/permissions/site-pattern.ts'
import { expected } from '../../../lib/diagnostics.ts'
import type { OwnAction } from '../../../model/action.ts'
import { toFailure } from '../../../model/failure.ts'
import { BrowserSession } from '../browser-session.ts'
import { pageReply } from '../page-reply.ts'
import { tabIdOf } from '../profiles.ts'
import { bareAddress, siteOf } from '../sites.ts'
import { LOOKS, normalPatterns, type Parts, previewSites, sitesInput, urlInput } from './parts.ts'

export function openTool({ profiles, sites }: Parts): Tool {
  return defineTool({
    name: 'browser_open',
    description:
      "Open a background tab in the user's signed-in browser. sites: URL patterns to ask for, like https://a.com/*.",
    input: z.strictObject({ url: urlInput, sites: sitesInput.optional() }),
    annotations: {},
    plan(input) {
      const { href } = new URL(input.url)
      return { ...sites.actionOn(href, normalPatterns(input.sites)), url: href }
    },
    summary: ({ url }) => `open ${bareAddress(url).slice(0, 200)} in your browser`,
    preview: (plan) => previewSites(plan),
    async run(plan, context) {
      const { client } = context
      const profile = profiles.latest
      const handle = { profile, tab: await profile.order(client.id, 'create', { title: client.name }) }
      try {
        return pageReply(
          handle,
          await new BrowserSession(sites, handle, plan, context).take({ do: 'navigate', url: plan.url }),
        )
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

export function tabsTool({ profiles, sites }: Parts): Tool {
  return defineTool({
    name: 'browser_tabs',
    description: "List your tabs, and the user's on granted sites. sites: ask for more.",
    input: z.strictObject({ sites: sitesInput.optional() }),
    annotations: LOOKS,
    plan: (input): SiteAction | OwnAction =>
      input.sites?.length
        ? { kind: 'site', url: null, patterns: normalPatterns(input.sites) }
        : { kind: 'own' },
    summary: (plan) =>
      plan.kind === 'site' ? `use your browser on ${plan.patterns.join(', ')}` : 'list its tabs',
    preview: (plan) => (plan.kind === 'site' ? previewSites(plan) : []),
    async run(_plan, { client, signal }) {
      const lists = profiles.paired.map(async (profile) =>
        (await profile.order(client.id, 'tabs', {}, { signal })).map((info) => ({ ...info, profile })),
      )
      const found = (await Promise.all(lists)).flat()
      const scope = sites.scopeOf(client.id)
      const tabs = found
        .filter(({ isUsers, url }) => !isUsers || isWithin({ ...scope, allow: scope.granted }, url))
        .map(({ url, title, isUsers, ...handle }) => ({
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

export function closeTool({ profiles }: Parts): Tool {
  return defineTool({
    name: 'browser_close',
    description: 'Close a tab of yours.',
    input: z.strictObject({ tab_id: z.string() }),
    annotations: { openWorldHint: false },
    plan: ({ tab_id }) => ({ kind: 'own', tabId: tabIdOf(profiles.find(tab_id)) }) as const,
    summary: ({ tabId }) => `close its tab ${tabId}`,
    async run({ tabId }, { client, signal }) {
      const { profile, tab } = profiles.find(tabId)
      await profile.order(client.id, 'close', { tab }, { signal })
      return reply(`Closed ${tabId}.`, { tab_id: tabId })
    },
  })
}
