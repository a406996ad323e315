import type { CallToolResult } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { plainText } from '../../../preload/visible-text.ts'
import { defineTool, type RunContext, replyWithNote, type Tool } from '../../core/gate/tool.ts'
import { canBeTarget, decideApp } from '../../core/permissions/app.ts'
import type { Grants } from '../../core/requests/grants.ts'
import type { WindowReader } from './elements/reader.ts'

export function listTool(reader: WindowReader, grants: Omit<Grants, 'give'>, caveat: string | null): Tool {
  async function list({ client, policy }: RunContext): Promise<CallToolResult> {
    const targets = (await reader.windows()).filter(({ role }) => canBeTarget(role))
    // A task's minutes with an app begin at its first look or step.
    const running = grants.of(client.id).filter(({ fromFirstUseMs }) => fromFirstUseMs === undefined)
    const windows = targets.map(({ id, executable, role, title, width, height, isFocused }) => {
      // A title names documents, pages and people: it is for a client that could take a screenshot anyway.
      const { verdict } = decideApp(
        { kind: 'app', executable, role, call: '', looksOnly: true },
        policy,
        running,
      )
      const shown = verdict === 'allow' ? { title: plainText(title, 200) } : {}
      return { window_id: id, app: executable, width, height, focused: isFocused, ...shown }
    })
    const lines = windows.map(({ window_id, app, width, height, focused, title }) =>
      [window_id, app, `${width}x${height}`, focused && 'focused', title && JSON.stringify(title)]
        .filter(Boolean)
        .join(' '),
    )
    return replyWithNote(lines, [lines.length === 0 && 'No app has a window open.', caveat], { windows })
  }

  return defineTool({
    name: 'gui_windows',
    description: "List the user's app windows.",
    input: z.strictObject({}),
    annotations: { readOnlyHint: true },
    plan: () => ({ kind: 'own' }),
    summary: () => 'list the open windows',
    run: (_plan, context) => list(context),
  })
}
