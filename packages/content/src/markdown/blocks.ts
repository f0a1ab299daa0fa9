import { contentOf, isElement, type TreeElement, type TreeNode, verbatimText } from './content.ts';

const MAX_COLSPAN = 50;

export function fencedCode(pre: TreeElement): string {
  const code = verbatimText(pre).trimEnd();
  const classes = [...pre.children, pre, pre.parent, pre.parent?.parent]
    .map((node) => (node && isElement(node) ? node.attribs.class : ''))
    .join(' ');
  const language = /\b(?:language|lang|highlight)-([\w+#-]+)/.exec(classes)?.[1] ?? '';
  const fence = '`'.repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return code === '' ? '' : `${fence}${language}\n${code}\n${fence}`;
}

export function list(element: TreeElement, convert: (item: TreeNode) => string): string {
  const start = Number.parseInt(element.attribs.start ?? '', 10) || 1;
  const items = contentOf(element)
    .map(convert)
    .filter((item) => item !== '');
  const marked = items.map((item, index) => {
    const marker = element.name === 'ol' ? `${start + index}. ` : '- ';
    return marker + item.replace(/\n(?=.)/g, `\n${' '.repeat(marker.length)}`);
  });
  return marked.join('\n');
}

export function quote(markdown: string): string {
  return `> ${markdown.replaceAll('\n', '\n> ')}`;
}

/** A table that holds tables, headings or code lays out the page, and would not fit on a pipe table's lines. */
export function isLayout(table: TreeElement): boolean {
  const holdsBlocks = (element: TreeElement): boolean =>
    element.children.some((node) => isElement(node) && (/^(table|pre|h[1-3])$/.test(node.name) || holdsBlocks(node)));
  return table.attribs.role === 'presentation' || holdsBlocks(table);
}

export function pipeTable(table: TreeElement, convert: (cell: TreeElement) => string): string {
  const oneLine = (cell: TreeElement): string => convert(cell).replace(/\s+/g, ' ').replaceAll('|', '\\|');
  const parts = contentOf(table).filter(isElement);
  const rows: string[][] = [];
  for (const part of parts.filter(({ name }) => /^t(head|body|foot)$/.test(name))) {
    // For each column, how many more rows a cell from above covers.
    const covered: number[] = [];
    for (const row of contentOf(part).filter(isElement)) {
      const cells: string[] = [];
      for (const cell of contentOf(row).filter(isElement)) {
        while ((covered[cells.length] ?? 0) > 0) cells.push('');
        const columns = Math.min(Math.max(Number(cell.attribs.colspan) || 1, 1), MAX_COLSPAN);
        for (let column = 0; column < columns; column++) {
          covered[cells.length] = Number(cell.attribs.rowspan) || 1;
          cells.push(column === 0 ? oneLine(cell) : '');
        }
      }
      for (const [column, left] of covered.entries()) covered[column] = left - 1;
      if (cells.length > 0) rows.push(cells);
    }
  }
  const [head, ...body] = rows;
  if (head === undefined) return '';
  // A reader drops the cells that lie beyond the heading row.
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const heading = Array.from({ length: width }, (_, column) => head[column] ?? '');
  const lines = [heading, heading.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`);
  const caption = parts.find(({ name }) => name === 'caption');
  return `${caption ? `${oneLine(caption)}\n\n` : ''}${lines.join('\n')}`;
}
