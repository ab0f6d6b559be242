// For `node --import` or `--require`: every child that this thread starts from now on is a job.
import { pinFlag } from './flag';
import { interceptChildren, interceptSyncCalls, interceptTerminals } from './intercept';

// A wrong value stops the program before it has done anything.
if (process.env.SPAWN_IN_JOB_GRACE) (require('./settings') as typeof import('./settings')).graceMs();
if (typeof __filename === 'string') pinFlag(__filename);
interceptChildren();
interceptSyncCalls();
interceptTerminals();
