// The worker that makes certificates, so that main never loads the library.
import 'reflect-metadata'
import { serve } from '../../lib/worker-link.ts'
import * as certificates from './certificates.ts'

serve<typeof certificates>({ ...certificates })
