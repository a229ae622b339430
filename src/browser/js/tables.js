// Tables and lists as rows of text.

const CELLS = 'td, th, [role=cell], [role=gridcell], [role=rowheader], [role=columnheader]';
const TABLES = 'table, [role=table], [role=grid], [role=treegrid]';
const COLLECTIONS = wordSet('table grid treegrid list');
/** The most rows that one table or page of a list may have. */
const MOST_ROWS = 200_000;

/** @param {Element} row */
function cellElements(row) {
  const all =
    row instanceof HTMLTableRowElement
      ? [...row.cells]
      : [...row.querySelectorAll(CELLS)].filter((cell) => cell.closest(TABLE_ROWS) === row);
  const shown = all.filter((cell) => getComputedStyle(cell).display !== 'none');
  return shown.length ? shown : all;
}

/**
 * Old pages head a table with a first row that is all bold.
 * @param {Element} row
 */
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

/**
 * A row that holds data. A heading, a total, and a note across the whole table are none.
 * @param {Element} row
 */
function isDataRow(row) {
  if (!row.matches(TABLE_ROWS)) return !!rowKind(row) && !row.closest('nav');
  const cells = cellElements(row);
  return (
    !row.closest('tfoot') &&
    !isHeadingRow(row) &&
    !(cells.length === 1 && Reflect.get(cells[0], 'colSpan') > 1)
  );
}

/**
 * The outermost rows on show: a table's if there are any, or else a list's, or else look-alike
 * boxes.
 * @param {Element} [top]
 */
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

/**
 * What a cell with no text shows: a tick that only reports, or a named picture.
 * @param {Element} cell
 */
function markOf(cell) {
  const mark = cell.querySelector(
    'input[type=checkbox]:disabled, img[alt], :is(svg, [role=img])[aria-label]',
  );
  if (!mark || mark.closest('a, button')) return '';
  return mark instanceof HTMLInputElement
    ? String(mark.checked)
    : tidy(attribute(mark, 'alt') || mark.ariaLabel);
}

/**
 * What a cell says, or else what its field holds. A secret field says nothing.
 * @param {Element} cell
 */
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

/**
 * A row's cells, one for each column.
 * @param {Element} row
 * @returns {Piece[]}
 */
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

/**
 * For each row of a table's section, the cells of rows above that reach down into it, by column.
 */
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

/**
 * @param {Element} row
 * @returns {Map<number, Element>}
 */
const spansInto = (row) => (row.parentElement && spansIn(row.parentElement).get(row)) || new Map();

/**
 * A table's column names, without the arrows that show its order.
 * @param {Element | null | undefined} table
 */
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

/**
 * Mirrors `Listing` in Rust.
 * @param {Element[]} rows
 * @param {Element | null} [around]
 */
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

/**
 * A table's or list's rows, or null for any other element.
 * @param {number} node
 */
function readRows(node) {
  const element = liveElement(node);
  return COLLECTIONS.has(roleOf(element)) ? listingOf(dataRows(element), element) : null;
}
