import { classTest, findOutermost, removeAll, setChildren, shownText } from '../tree/dom.ts';
import { Element, isElement, type Node, Text, XHTML } from '../tree/nodes.ts';

/** VitePress and MkDocs build tabs from labels, without roles. */
const isLabelBar = classTest('tabs tabbed-labels');
const isPanelHolder = classTest('blocks tabbed-content');

interface Group {
  tabs: Element[];
  panels: Element[];
}

/** Moves each tab's label to the top of its panel, since a row of labels says nothing once the panels follow each other. */
export function labelTabPanels(document: Element): void {
  if (!mayHaveTabs(document)) return;
  const groups: Group[] = [];
  collect(document, groups, undefined);
  const moved: Element[] = [];
  for (const { tabs, panels } of groups) {
    const byId = new Map(tabs.map((tab) => [tab.attribute('id'), tab]));
    const byPanel = new Map(tabs.map((tab) => [tab.attribute('aria-controls'), tab]));
    for (const [index, panel] of panels.entries()) {
      const id = panel.attribute('id') ?? '';
      const labelId = panel.attribute('aria-labelledby') ?? '';
      // By position only if no panel is missing, as on a page that sends just the open one.
      const tab = byId.get(labelId) ?? byPanel.get(id) ?? (tabs.length === panels.length ? tabs[index] : undefined);
      if (tab === undefined) continue;
      setChildren(panel, [boldParagraph(shownText(tab).slice(0, 200)), ...panel.children]);
      moved.push(tab);
    }
  }
  removeAll(moved);
}

function mayHaveTabs({ index = [] }: Element): boolean {
  if (index.some(({ role }) => role === 'tablist')) return true;
  const labelHolders = new Set(index.filter(isLabel).map(({ parent }) => parent));
  return [...labelHolders].some((holder) => holder !== null && isLabelBar(holder));
}

/** Panels belong to the last row of tabs before them that is not inside another panel. Gives the group that is open. */
function collect(parent: Element, groups: Group[], open: Group | undefined): Group | undefined {
  let group = open;
  for (const child of parent.children) {
    if (!isElement(child)) continue;
    const tabs = tabsOf(child);
    if (tabs !== undefined) {
      group = { tabs, panels: [] };
      groups.push(group);
    } else if (child.role === 'tabpanel') {
      group?.panels.push(child);
      collect(child, groups, undefined);
    } else if (group?.tabs[0]?.parent?.parent === parent && isPanelHolder(child)) {
      group.panels = child.children.filter(isElement);
      collect(child, groups, undefined);
    } else {
      group = collect(child, groups, group);
    }
  }
  return group;
}

function tabsOf(element: Element): Element[] | undefined {
  if (element.role === 'tablist') return findOutermost(element, (tab) => tab.role === 'tab');
  if (element.name !== 'div' || !element.children.some(isLabel) || !isLabelBar(element)) return undefined;
  return element.children.filter(isLabel);
}

function isLabel(node: Node): node is Element {
  return node.type === 'tag' && node.name === 'label';
}

function boldParagraph(text: string): Element {
  const strong = new Element('tag', 'strong', XHTML, []);
  const paragraph = new Element('tag', 'p', XHTML, []);
  strong.append(new Text('text', text));
  paragraph.append(strong);
  return paragraph;
}
