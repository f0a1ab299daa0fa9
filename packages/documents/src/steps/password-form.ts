import { isHidden, UNSHOWN } from '../tree/dom.ts';
import { type Element, isElement } from '../tree/nodes.ts';
import type { RunStep } from './step.ts';

export const run: RunStep<'password-form'> = ({ tree }) => {
  const document = tree?.();
  return document?.index?.some(isPasswordInput) && showsPasswordInput(document) ? { passwordForm: true } : {};
};

function isPasswordInput(element: Element): boolean {
  return element.name === 'input' && element.attribute('type')?.toLowerCase() === 'password';
}

/** A form in a closed dialog, or one hidden by its own attributes, does not count. */
function showsPasswordInput(parent: Element): boolean {
  for (const child of parent.children) {
    if (!isElement(child) || child.name === 'svg' || child.name === 'head') continue;
    const { name } = child;
    const holdsInput = name === 'input' ? isPasswordInput(child) : showsPasswordInput(child);
    if (!holdsInput || UNSHOWN.has(name) || isHidden(child) || child.attribute('aria-hidden') === 'true') continue;
    if (name !== 'dialog' || child.hasAttribute('open')) return true;
  }
  return false;
}
