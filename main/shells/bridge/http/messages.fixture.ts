let lastId = 0
const request = (method, params) => ({ jsonrpc: '2.0', id: ++lastId, method, params })

/** The headers and body of a request in either era. */
export function inEra(era, method, params = {}) {
  if (era === 'legacy') return { headers: { 'mcp-session-id': 'one' }, body: request(method, params) }
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  }
  return {
    headers: {
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': method,
      ...(params.name && { 'mcp-name': params.name }),
    },
    body: request(method, { ...params, _meta }),
  }
}

export function openStream(era) {
  return era === 'legacy'
    ? { method: 'GET', headers: { 'mcp-session-id': 'one' } }
    : inEra(era, 'subscriptions/listen', { notifications: { toolsListChanged: true } })
}
