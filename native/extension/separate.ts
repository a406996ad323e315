import { SEPARATE_COPY } from '../../main/features/browser/protocol.ts'

/** Whether this is a client's separate browser. It is read from the extension's own files, so no order can claim it. */
export function isSeparateBrowser(): boolean {
  return chrome.runtime.getManifest().version_name === SEPARATE_COPY
}
