/** Runs in the report: search, sort and click paths. Without it, every table still shows in full. */
export const SCRIPT = `
const FOLDED_ROWS = 10;
const search = document.getElementById('search');
const dialog = document.getElementById('path');
const steps = JSON.parse(document.getElementById('steps').textContent);
const sections = [...document.querySelectorAll('.finding')].map((element) => ({
  element,
  unfolded: false,
  rows: [...element.querySelector('tbody').rows].map((row) => ({ row, text: row.textContent.toLowerCase() })),
}));

function show() {
  const words = search.value.toLowerCase().split(' ').filter(Boolean);
  let total = 0;
  for (const { element, rows, unfolded } of sections) {
    let matches = 0;
    for (const { row, text } of rows) {
      const isMatch = words.every((word) => text.includes(word));
      if (isMatch) matches++;
      row.hidden = !isMatch || (!unfolded && matches > FOLDED_ROWS);
    }
    const more = element.querySelector('[data-more]');
    more.hidden = matches <= FOLDED_ROWS;
    more.textContent = unfolded ? 'Show fewer' : 'Show ' + (matches - FOLDED_ROWS) + ' more';
    element.hidden = matches === 0;
    total += matches;
  }
  document.getElementById('matches').textContent = words.length ? total + (total === 1 ? ' match' : ' matches') : '';
}

function sort(section, heading) {
  const isNumber = heading.classList.contains('number');
  const before = heading.getAttribute('aria-sort');
  const descending = before ? before === 'ascending' : isNumber;
  for (const other of heading.parentElement.cells) other.removeAttribute('aria-sort');
  heading.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
  const key = ({ row }) => row.cells[heading.cellIndex].dataset.value ?? row.cells[heading.cellIndex].textContent;
  const { compare } = new Intl.Collator('en', { numeric: true });
  section.rows.sort((a, b) => (descending ? -1 : 1) * (isNumber ? key(a) - key(b) : compare(key(a), key(b))));
  section.element.querySelector('tbody').append(...section.rows.map(({ row }) => row));
}

function showPath(last) {
  const starts = { seed: 'seed', sitemap: 'sitemap', cut: 'earlier steps are in pages.jsonl' };
  const items = [];
  const seen = new Set();
  for (let index = last; typeof index === 'number' && !seen.has(index); index = steps[index][1]) {
    seen.add(index);
    const [url, from, redirects] = steps[index];
    const anchor = Object.assign(document.createElement('a'), { textContent: url });
    if (/^https?:/.test(url)) anchor.href = url;
    const note = [starts[from], redirects && 'redirects'].filter(Boolean).join(', ');
    const item = document.createElement('li');
    item.append(anchor, ' ', Object.assign(document.createElement('span'), { className: 'note', textContent: note }));
    items.push(item);
  }
  dialog.querySelector('ol').replaceChildren(...items.reverse());
  dialog.showModal();
}

document.addEventListener('click', ({ target }) => {
  if (target.closest('nav a')) {
    search.value = '';
    return show();
  }
  const button = target.closest('button');
  if (!button) return;
  if (dialog.contains(button)) return dialog.close();
  if ('step' in button.dataset) return showPath(Number(button.dataset.step));
  const section = sections.find(({ element }) => element.contains(button));
  if ('sort' in button.dataset) sort(section, button.parentElement);
  else section.unfolded = !section.unfolded;
  show();
});
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === search || dialog.open) return;
  event.preventDefault();
  search.focus();
});
search.addEventListener('input', show);
show();
`;
