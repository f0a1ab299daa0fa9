import { describe, test } from 'vitest';
import { bothStoreOptions, checkExample } from './in-process.js';
import answers from './sites/answers.js';
import sessions from './sites/sessions.js';
import traps from './sites/traps.js';

describe.each(bothStoreOptions())('on the %s store', (_, store) => {
  for (const [name, example] of Object.entries({ ...sessions, ...traps, ...answers })) {
    test(name, () => checkExample(example, store()));
  }
});
