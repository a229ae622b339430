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
      : [...row.querySelectorAll(CELLS)].filter((cell) => closestTo(cell, TABLE_ROWS) === row);
  const shown = all.filter((cell) => getComputedStyle(cell).display !== 'none');
  return shown.length ? shown : all;
}

/**
 * Old pages head a table with a first row that is all bold.
 * @param {Element} row
 */
function isBoldHeading(row) {
  if (!(row instanceof HTMLTableRowElement) || row.previousElementSibling) return false;
  if (row.rowIndex !== 0 || !row.nextElementSibling || row.cells.length < 2) return false;

  const isBoldWord = (/** @type {Element} */ cell) =>
    !/\d/.test(rawTextOf(cell)) &&
    tidy(rawTextOf(cell)) === tidy(rawTextOf(cell.querySelector('b, strong')));
  return [...row.cells].every(isBoldWord) && !!row.querySelector('b, strong');
}

/** @param {Element} row */
function isHeadingRow(row) {
  const isHeadingOrEmpty = (/** @type {Element} */ cell) =>
    roleOf(cell) === 'columnheader' || (!cell.childElementCount && !tidy(rawTextOf(cell)));
  return (
    !!closestTo(row, 'thead') || isBoldHeading(row) || cellElements(row).every(isHeadingOrEmpty)
  );
}

/**
 * How many columns or rows a cell covers.
 * @param {Element} cell
 * @param {'colSpan' | 'rowSpan'} direction
 * @returns {number}
 */
const spanOf = (cell, direction) => Reflect.get(cell, direction) ?? 1;

/**
 * A row that holds data. A heading, a total, and a note across the whole table are none.
 * @param {Element} row
 */
function isDataRow(row) {
  if (!fits(row, TABLE_ROWS)) return !!rowKind(row) && !closestTo(row, 'nav');

  const cells = cellElements(row);
  const isNote = cells.length === 1 && spanOf(cells[0], 'colSpan') > 1;
  return !isNote && !closestTo(row, 'tfoot') && !isHeadingRow(row);
}

/**
 * The outermost rows on show: a table's if there are any, or else a list's, or else look-alike
 * boxes.
 * @param {Element} [top]
 */
function dataRows(top) {
  const isShownRow = (/** @type {Element} */ row) =>
    isDataRow(row) && row.checkVisibility({ visibilityProperty: true });

  for (const selector of [TABLE_ROWS, LIST_ROWS, '*']) {
    const rows = new Set(queryAll(selector, top).filter(isShownRow));
    if (rows.size) {
      const isOutermost = (/** @type {Element} */ row) =>
        !closestWhere(parentOf(row), (box) => rows.has(box));
      const isFirstPart = (/** @type {Element} */ row) =>
        partsInTable(row).find((part) => rows.has(part)) === row;
      return [...rows].filter((row) => isOutermost(row) && isFirstPart(row));
    }
    // A table with no rows is empty, whatever else is in it.
    if (fits(top, TABLES)) break;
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
  if (!mark || closestTo(mark, 'a, button')) return '';
  return mark instanceof HTMLInputElement
    ? String(mark.checked)
    : tidy(attribute(mark, 'alt') || mark.ariaLabel);
}

const TEXT_FIELDS = [
  'input:not([type=hidden], [type=submit], [type=button], [type=checkbox], [type=radio])',
  'select, textarea',
].join(', ');

/**
 * What a cell says, or else what its field holds. A secret field says nothing.
 * @param {Element} cell
 */
function cellText(cell) {
  const text = tidy(shownText(cell));
  if (text) return text.toWellFormed();

  const field = cell.childElementCount && cell.querySelector(TEXT_FIELDS);
  return field && !isSecret(field) ? readElement(numberOf(field)) : markOf(cell).toWellFormed();
}

/** @typedef {{ text: string, control: boolean }} ListedCell */

/**
 * A row's cells, one for each column.
 * @param {Element} row
 * @returns {ListedCell[]}
 */
function columnCellsOf(row) {
  if (fits(row, TABLE_ROWS)) return tableCellsOf(row);
  return cellsOf(row).map(({ element, text }) => ({
    text: text.toWellFormed(),
    control: !!closestTo(element, 'button, [role=button]'),
  }));
}

const CELL_CONTROLS = 'button, [role=button], select, input:not([type=hidden], [type=checkbox])';

/**
 * A merged cell gives its text to each of its rows, and only to the first of its columns.
 * @param {Element} row
 */
function tableCellsOf(row) {
  /** @type {ListedCell[]} */
  const columns = [];
  const fromAbove = spansInto(row);

  function addCellsFromAbove() {
    for (let above = fromAbove.get(columns.length); above; above = fromAbove.get(columns.length)) {
      const isFirstColumn = above !== fromAbove.get(columns.length - 1);
      columns.push({ text: isFirstColumn ? cellText(above) : '', control: false });
    }
  }

  for (const cell of partsInTable(row).flatMap(cellElements)) {
    addCellsFromAbove();
    columns.push({ text: cellText(cell), control: !!cell.querySelector(CELL_CONTROLS) });
    for (let extra = 1; extra < spanOf(cell, 'colSpan'); extra++) {
      columns.push({ text: '', control: false });
    }
  }
  addCellsFromAbove();
  return columns;
}

const hasRowSpans = untilChange((section) => !!section.querySelector(':scope > * > [rowspan]'));

/**
 * For each row of a table's section, the cells of rows above that reach down into it, by column.
 */
const spansIn = perPass((section) => {
  /** @type {Map<Element, Map<number, Element>>} */
  const spans = new Map();
  if (!hasRowSpans(section)) return spans;

  const rows = childElementsOf(section);
  for (const [index, row] of rows.entries()) {
    let column = 0;
    for (const cell of cellElements(row)) {
      while (spans.get(row)?.has(column)) column += 1;

      const width = spanOf(cell, 'colSpan');
      for (const below of rows.slice(index + 1, index + spanOf(cell, 'rowSpan'))) {
        const columns = spans.get(below) ?? new Map();
        for (let offset = 0; offset < width; offset++) columns.set(column + offset, cell);
        spans.set(below, columns);
      }
      column += width;
    }
  }
  return spans;
});

/**
 * @param {Element} row
 * @returns {Map<number, Element>}
 */
function spansInto(row) {
  const section = parentElementOf(row);
  return (section && spansIn(section).get(row)) || new Map();
}

/** @param {string} heading */
const withoutSortArrows = (heading) => tidy(heading.replace(/[▲▼△▽▴▾↑↓↕⇅]/g, ''));

/**
 * A table's column names, without the arrows that show its order.
 * @param {Element | null | undefined} table
 */
function columnsOf(table) {
  let names = /** @type {string[]} */ ([]);

  // Of several heading rows, the last of the fullest names the columns.
  for (const row of table?.querySelectorAll(TABLE_ROWS) ?? []) {
    if (isDataRow(row)) break;
    const cells = isHeadingRow(row) ? columnCellsOf(row) : [];
    const own = cells.map(({ text }) => withoutSortArrows(text));
    const filled = own.filter(Boolean);

    // A row of filters says one word in every column.
    const isFilterRow =
      own.length > 1 && new Set(filled).size < 2 && !!row.querySelector('button, input, select');
    if (isFilterRow && names.length) continue;
    if (filled.length >= names.filter(Boolean).length) names = own;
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
  const tables = new Set(
    rows.map((row) => (fits(row, TABLE_ROWS) ? closestTo(row, TABLES) : null)),
  );
  const table = rows.length ? [...tables][0] : around;
  return {
    lists: tables.size || 1,
    columns: columnsOf(fits(table, TABLES) ? table : null),
    claimed: Number(table?.ariaRowCount ?? 0) || 0,
    rows: rows.map((row) => ({ node: numberOf(row), cells: columnCellsOf(row) })),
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
