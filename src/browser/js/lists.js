// Tables and lists as records, and the item that a loop is at.

const CELLS = 'td, th, [role=cell], [role=gridcell], [role=rowheader], [role=columnheader]';
const TABLES = 'table, [role=table], [role=grid], [role=treegrid]';
const COLLECTIONS = wordSet('table grid treegrid list');
/** The most rows that one table or page of a list may have. */
const MOST_ROWS = 200_000;

/**
 * What a loop's item is known by.
 * @typedef {object} RowLocator
 * @property {Query} items
 * @property {number} node
 * @property {string} address Where the list is.
 * @property {[number, string][]} key The cells that identify it, by position.
 * @property {[number, string][]} cells All that it said when it was listed.
 */

/** @param {Element} row */
function cellElements(row) {
  const all =
    row instanceof HTMLTableRowElement
      ? [...row.cells]
      : [...row.querySelectorAll(CELLS)].filter((cell) => cell.closest(TABLE_ROWS) === row);
  const shown = all.filter((cell) => getComputedStyle(cell).display !== 'none');
  return shown.length ? shown : all;
}

/** Old pages head a table with a first row that is all bold. @param {Element} row */
const isBoldHeading = (row) =>
  row instanceof HTMLTableRowElement &&
  !row.previousElementSibling &&
  row.rowIndex === 0 &&
  !!row.nextElementSibling &&
  row.cells.length > 1 &&
  [...row.cells].every(
    (cell) =>
      !/\d/.test(cell.textContent ?? '') &&
      tidy(cell.textContent) === tidy(cell.querySelector('b, strong')?.textContent),
  ) &&
  !!row.querySelector('b, strong');

/** @param {Element} row */
const isHeadingRow = (row) =>
  !!row.closest('thead') ||
  isBoldHeading(row) ||
  cellElements(row).every(
    (cell) =>
      roleOf(cell) === 'columnheader' || (!cell.childElementCount && !tidy(cell.textContent)),
  );

/** A row that holds data. A heading, a total, and a note across the whole table are none. @param {Element} row */
function isDataRow(row) {
  if (!row.matches(TABLE_ROWS)) return !!rowKind(row) && !row.closest('nav');
  const cells = cellElements(row);
  return (
    !row.closest('tfoot') &&
    !isHeadingRow(row) &&
    !(cells.length === 1 && Reflect.get(cells[0], 'colSpan') > 1)
  );
}

/** The outermost rows on show: a table's if there are any, or else a list's, or else look-alike boxes. @param {Element} [top] */
function dataRows(top) {
  for (const selector of [TABLE_ROWS, LIST_ROWS, '*']) {
    const rows = new Set(
      queryAll(selector, top).filter(
        (row) => isDataRow(row) && row.checkVisibility({ visibilityProperty: true }),
      ),
    );
    if (rows.size)
      return [...rows].filter((row) => !closestWhere(parentOf(row), (at) => rows.has(at)));
    if (top?.matches(TABLES)) break;
  }
  return [];
}

/** What a cell with no text shows: a tick that only reports, or a named picture. @param {Element} cell */
function markOf(cell) {
  const mark = cell.querySelector(
    'input[type=checkbox]:disabled, img[alt], :is(svg, [role=img])[aria-label]',
  );
  if (!mark || mark.closest('a, button')) return '';
  return mark instanceof HTMLInputElement
    ? String(mark.checked)
    : tidy(attribute(mark, 'alt') || mark.ariaLabel);
}

/** What a cell says, or else what its field holds. A secret field says nothing. @param {Element} cell */
function cellText(cell) {
  const field =
    cell.childElementCount &&
    cell.querySelector(
      'input:not([type=hidden], [type=submit], [type=button], [type=checkbox], [type=radio]), select, textarea',
    );
  return (
    tidy(shownText(cell)) ||
    (field && !isSecret(field) ? readElement(numberOf(field)) : markOf(cell))
  ).toWellFormed();
}

/** @typedef {{ text: string, control: boolean }} Piece */

/** A row's cells, one for each column. @param {Element} row @returns {Piece[]} */
function piecesOf(row) {
  if (!row.matches(TABLE_ROWS))
    return cellsOf(row).map(({ element, text }) => ({
      text: text.toWellFormed(),
      control: !!element.closest('button, [role=button]'),
    }));
  /** @type {Piece[]} */
  const pieces = [];
  const spanning = spansInto(row);
  const fill = () => {
    for (let above; (above = spanning.get(pieces.length));)
      pieces.push({
        text: above === spanning.get(pieces.length - 1) ? '' : cellText(above),
        control: false,
      });
  };
  for (const cell of cellElements(row)) {
    fill();
    pieces.push({
      text: cellText(cell),
      control: !!cell.querySelector(
        'button, [role=button], select, input:not([type=hidden], [type=checkbox])',
      ),
    });
    for (let extra = 1; extra < (Reflect.get(cell, 'colSpan') ?? 1); extra++)
      pieces.push({ text: '', control: false });
  }
  fill();
  return pieces;
}

/** For each row of a table's section, the cells of rows above that reach down into it, by column. */
const spansIn = perPass((section) => {
  /** @type {Map<Element, Map<number, Element>>} */
  const spans = new Map();
  const rows = section.querySelector(':scope > * > [rowspan]') ? [...section.children] : [];
  rows.forEach((row, index) => {
    let column = 0;
    for (const cell of cellElements(row)) {
      while (spans.get(row)?.has(column)) column += 1;
      for (const end = column + (Reflect.get(cell, 'colSpan') ?? 1); column < end; column++) {
        for (const below of rows.slice(index + 1, index + (Reflect.get(cell, 'rowSpan') ?? 1)))
          spans.set(below, (spans.get(below) ?? new Map()).set(column, cell));
      }
    }
  });
  return spans;
});

/** @param {Element} row @returns {Map<number, Element>} */
const spansInto = (row) => (row.parentElement && spansIn(row.parentElement).get(row)) || new Map();

/** A table's column names, without the arrows that show its order. @param {Element | null | undefined} table */
function columnsOf(table) {
  let names = /** @type {string[]} */ ([]);
  for (const row of table?.querySelectorAll(TABLE_ROWS) ?? []) {
    if (isDataRow(row)) break;
    const own = isHeadingRow(row)
      ? piecesOf(row).map(({ text }) => tidy(text.replace(/[▲▼△▽▴▾↑↓↕⇅]/g, '')))
      : [];
    // A row of filters says one word in every column.
    const filters =
      own.length > 1 &&
      !!row.querySelector('button, input, select') &&
      new Set(own.filter(Boolean)).size < 2;
    if (own.filter(Boolean).length >= names.filter(Boolean).length && !(filters && names.length))
      names = own;
  }
  return names;
}

/** Mirrors `Listing` in Rust. @param {Element[]} rows @param {Element | null} [around] */
function listingOf(rows, around) {
  if (rows.length > MOST_ROWS)
    throw new Error(`it has ${rows.length} rows, and the limit is ${MOST_ROWS}`);
  const tables = new Set(rows.map((row) => (row.matches(TABLE_ROWS) ? row.closest(TABLES) : null)));
  const table = rows.length ? [...tables][0] : around;
  return {
    lists: tables.size || 1,
    columns: columnsOf(table?.matches(TABLES) ? table : null),
    claimed: Number(table?.ariaRowCount ?? 0) || 0,
    rows: rows.map((row) => ({ node: numberOf(row), cells: piecesOf(row) })),
  };
}

/** A table's or list's records, or null for any other element. @param {number} node */
function readRecords(node) {
  const element = liveElement(node);
  return COLLECTIONS.has(roleOf(element)) ? listingOf(dataRows(element), element) : null;
}

/** @param {Query} items */
function itemsOf(items) {
  const scopes = items.within
    ? scopesOf(items.within)
    : [(items.row && currentRow(items.row)) || undefined];
  return {
    scopes,
    rows: atPosition(
      scopes.flatMap((scope) => matching(items, scope)),
      items.nth,
    ),
  };
}

/** A loop's items as they stand. `lists` is 0 while their container is not there. @param {Query} items */
function listItems(items) {
  const { scopes, rows } = itemsOf(items);
  const listing = listingOf(rows, scopes[0]);
  return {
    ...listing,
    lists:
      scopes.length === 1 || (items.within?.role === 'section' && scopes.length)
        ? listing.lists
        : scopes.length,
  };
}

/** @param {Element | null} row @param {RowLocator['key']} key */
function hasKey(row, key) {
  const pieces = row?.isConnected && row.checkVisibility() ? piecesOf(row) : null;
  return !!pieces && key.every(([index, text]) => (pieces[index]?.text ?? '') === text);
}

/** The item's element: the one that was listed, or its like after the page has drawn the list again. @param {RowLocator} locator @returns {Element | null} */
function currentRow({ items, node, key }) {
  if (key.length && hasKey(elementOf(node), key)) return elementOf(node);
  const alike = itemsOf(items).rows.filter((row) =>
    key.length ? hasKey(row, key) : numberOf(row) === node,
  );
  return alike.length === 1 ? alike[0] : null;
}

/** A test for elements that belong to another of the loop's items. @param {RowLocator} locator */
function otherRows(locator) {
  const [own, rows] = [currentRow(locator), itemsOf(locator.items).rows];
  // The page that a row leads to may have rows too. Those are no items of the loop.
  const others = new Set(
    own || locator.items.within?.name || location.href === locator.address
      ? rows.filter((row) => row !== own)
      : [],
  );
  return (/** @type {Element} */ element) => !!closestWhere(element, (at) => others.has(at));
}

/** Brings a list's end into view, in the page and in any box that scrolls. @param {Query} items */
async function scrollOn(items) {
  const last = itemsOf(items).rows.at(-1) ?? null;
  const boxes = lineage(last).filter((box) => box.scrollHeight > box.clientHeight + 1);
  const before = boxes.map((box) => box.scrollTop).join();
  // With the last row at the top, a list that draws only the rows in view skips none.
  last?.scrollIntoView({ block: 'start', behavior: 'instant' });
  await nextFrame();
  await nextFrame();
  return before !== boxes.map((box) => box.scrollTop).join();
}

/** Whether a pager's control is switched off, as its markup says in any of the usual ways. @param {Element} control */
const isSwitchedOff = (control) =>
  isDisabled(control) ||
  getComputedStyle(control).pointerEvents === 'none' ||
  lineage(control)
    .slice(0, 2)
    .some((at) => [...at.classList].some((name) => /(^|[-_])disabled$/i.test(name)));

/** Whether a link differs from this page's address in one number alone. Loading the address again then gives the same list. @param {Element} link */
function onlyTurnsPage(link) {
  if (!(link instanceof HTMLAnchorElement) || link.pathname !== location.pathname) return false;
  const here = new URLSearchParams(location.search);
  const others = [...new URLSearchParams(link.search)].filter(
    ([name, value]) => here.get(name) !== value,
  );
  return others.length === 1 && /^\d+$/.test(others[0][1]);
}

/** The control that leads to the next page; or, where there is none, the name of one that looks as if it did. @param {Query} query */
function nextPage(query) {
  const own = candidates(query).filter((control) => !isSwitchedOff(control));
  if (own.length || candidates(query).length)
    return {
      node: own.length ? numberOf(own[0]) : null,
      alike: null,
      addressed: own.length > 0 && onlyTurnsPage(own[0]),
    };
  const leadsOn = (/** @type {Element} */ control) =>
    control.matches('[rel~=next]') ||
    /^((go to )?next( page)?|older|(load|show) more|weiter|suivant|siguiente)?\s*[›»→>]*$/i.test(
      labelOf(control) || '-',
    );
  const alike = queryAll(CONTROLS).find(
    (control) => isShown(control) && leadsOn(control) && !isSwitchedOff(control),
  );
  return { node: null, alike: alike ? `${roleOf(alike)} "${labelOf(alike)}"` : null };
}
