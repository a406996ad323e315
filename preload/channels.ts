export const CHANNELS = {
  snapshot: 'drawbridge:snapshot',
  command: 'drawbridge:command',
  event: 'drawbridge:event',
} as const
