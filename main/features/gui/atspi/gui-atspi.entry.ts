import { workerData } from 'node:worker_threads'
import { loadPeerOf } from '../../../core/clients/peer-of.ts'
import { serve } from '../../../lib/worker-link.ts'
import { accessibilityService } from './service.ts'

serve(accessibilityService(process.env, loadPeerOf(workerData.peerAddon)))
