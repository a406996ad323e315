// The worker behind TextWorker.
import { serve } from '../../../lib/worker-link.ts'
import { runJob, withBuffers } from './jobs.ts'

serve<{ run: typeof runJob }>({ run: (name, args) => runJob(name, args.map(withBuffers)) })
