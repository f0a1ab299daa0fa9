import type { Link } from '@trawl/core';
import type { Tag } from './walk.ts';

/** With one of these, a script sends another method than GET. */
const SETS_METHOD = ['data-method', 'data-turbo-method', 'hx-delete', 'hx-post'];
const ASKS_FIRST = ['data-confirm', 'data-turbo-confirm'];
export const ACTING = [...SETS_METHOD, ...ASKS_FIRST, 'onclick'];

/** What a click does besides following the link. */
export function actionOf({ attributes }: Tag): Link['action'] {
  let action: Link['action'];
  for (let i = 0; i < attributes.length; i += 2) {
    const name = attributes[i] as string;
    const value = attributes[i + 1] as string;
    if (name === 'href') continue;
    if (SETS_METHOD.includes(name) && !/^get$/i.test(value)) return 'method';
    if (ASKS_FIRST.includes(name) || (name === 'onclick' && value.includes('confirm('))) action = 'confirm';
  }
  return action;
}
