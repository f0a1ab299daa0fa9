import { type Document, Element, type ParentNode, Text } from 'domhandler';
import { classTest, findOutermost, isElement, removeAll, setChildren, shownText } from '../dom.ts';

/** VitePress and MkDocs build tabs from labels, without roles. */
const isLabelBar = classTest('tabs tabbed-labels');
const isPanelHolder = classTest('blocks tabbed-content');

interface Group {
  tabs: Element[];
  panels: Element[];
}

/** Moves each tab's label to the top of its panel, since a row of labels says nothing once the panels follow each other. */
export function labelTabPanels(document: Document): void {
  const groups: Group[] = [];
  collect(document, groups, undefined);
  const moved: Element[] = [];
  for (const { tabs, panels } of groups) {
    const byId = new Map(tabs.map((tab) => [tab.attribs.id, tab]));
    const byPanel = new Map(tabs.map((tab) => [tab.attribs['aria-controls'], tab]));
    for (const [index, panel] of panels.entries()) {
      const { id = '', 'aria-labelledby': labelId = '' } = panel.attribs;
      // By position only if no panel is missing, as on a page that sends just the open one.
      const tab = byId.get(labelId) ?? byPanel.get(id) ?? (tabs.length === panels.length ? tabs[index] : undefined);
      if (tab === undefined) continue;
      setChildren(panel, [boldParagraph(shownText(tab).slice(0, 200)), ...panel.children]);
      moved.push(tab);
    }
  }
  removeAll(moved);
}

/** Panels belong to the last row of tabs before them that is not inside another panel. Gives the group that is open. */
function collect(parent: ParentNode, groups: Group[], open: Group | undefined): Group | undefined {
  let group = open;
  for (const child of parent.children) {
    if (!isElement(child)) continue;
    const tabs = tabsOf(child);
    if (tabs !== undefined) {
      group = { tabs, panels: [] };
      groups.push(group);
    } else if (child.attribs.role === 'tabpanel') {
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
  if (element.attribs.role === 'tablist') return findOutermost(element, ({ attribs }) => attribs.role === 'tab');
  if (element.name !== 'div' || !isLabelBar(element)) return undefined;
  const labels = element.children.filter(isElement).filter(({ name }) => name === 'label');
  return labels.length > 0 ? labels : undefined;
}

function boldParagraph(text: string): Element {
  const strong = new Element('strong', {});
  const paragraph = new Element('p', {});
  setChildren(strong, [new Text(text)]);
  setChildren(paragraph, [strong]);
  return paragraph;
}
