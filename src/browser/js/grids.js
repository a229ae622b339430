// Tables that are not one element for each record: those that only lay a page out, grids that split
// each row over panes, and grids that draw only the columns in view.

const GRIDS = '[role=grid], [role=treegrid], [role=table]';
const VALUE_FIELDS =
  'input:not([type=hidden], [type=submit], [type=button], [type=image], [type=reset], ' +
  '[type=checkbox], [type=radio]), select, textarea';
/** Two panes touch, and two rows are level, within this many pixels. */
const PANE_SLACK = 2;
/** A table with more rows than this is a list, whatever is in them. */
const MOST_LAYOUT_ROWS = 100;

// Layout tables.

/**
 * The kinds of field in a row. The rows of a list have the same ones, numbered.
 * @param {Element} row
 */
const fieldKindsOf = (row) =>
  [...row.querySelectorAll(VALUE_FIELDS)]
    .map((field) => (attribute(field, 'name') || attribute(field, 'id')).replace(/\d+/g, ''))
    .join(' ');

/** Whether a table says that it lists records, by its role, its length or its headings. */
const isPlainlyList = perPass((table) => {
  const rows = table instanceof HTMLTableElement ? [...table.rows] : [];
  const isHeading = (/** @type {HTMLTableRowElement} */ row) =>
    row.cells.length > 1 && isHeadingRow(row) && tidy(rawTextOf(row));
  return fits(table, GRIDS) || rows.length > MOST_LAYOUT_ROWS || rows.some(isHeading);
});

/**
 * What a table's row is for. A `record` is one of a list. A `line` of a form or a menu may tell
 * like-named fields apart, and says nothing else. A `frame` holds a whole part of the page.
 * @param {Element} row
 * @returns {'record' | 'line' | 'frame'}
 */
function useOfRow(row) {
  const table = row instanceof HTMLTableRowElement && closestTo(row, 'table');
  if (!table || isPlainlyList(table)) return 'record';
  const rows = [...table.rows];

  const holdsPart = (/** @type {Element} */ each) => each.querySelector('table, h1, h2, nav');
  if (holdsPart(row)) return rows.length > 1 && rows.every(holdsPart) ? 'record' : 'frame';

  const kinds = rows.map(fieldKindsOf).filter(Boolean);
  const isForm = rows.length > 1 && kinds.length > 0 && new Set(kinds).size > kinds.length / 2;
  const hasData = cellsOf(row).some(
    ({ element, text }) => /[\p{L}\p{N}]/u.test(text) && !closestWhere(element, isControl),
  );
  const isMenu = rows.length === 1 && !hasData && row.querySelectorAll('a[href]').length > 2;
  return isForm || isMenu ? 'line' : 'record';
}

// Panes.

/** @type {(pane: Element) => Element[]} */
const rowsOfPane = perPass((pane) => childElementsOf(pane).filter((row) => fits(row, TABLE_ROWS)));

/** @param {Element} row */
const topOf = (row) => Math.round(row.getBoundingClientRect().top);

const rowsByTop = perPass((pane) => new Map(rowsOfPane(pane).map((row) => [topOf(row), row])));

/**
 * The row of a pane that is level with a row of another.
 * @param {Element} pane
 * @param {Element} row
 */
function rowLevelWith(pane, row) {
  const rows = rowsByTop(pane);
  const top = topOf(row);
  return rows.get(top) ?? rows.get(top - 1) ?? rows.get(top + 1);
}

const pagePanes = perPage(() => {
  const ofGrids = queryAll('[role=row]').flatMap((row) => parentElementOf(row) ?? []);
  return [...new Set([...queryAll('tbody'), ...ofGrids])];
});

/**
 * Whether two lists of rows show the same records: they are level row for row, and are in one grid
 * or touch.
 * @param {Element} pane
 * @param {Element} other
 */
function areSideBySide(pane, other) {
  const rows = rowsOfPane(pane);
  if (rows.length !== rowsOfPane(other).length || !areDisjoint(pane, other)) return false;
  const shown = [rows[0], rows[rows.length - 1]].filter((row) => row && isRendered(row));
  const partners = shown.flatMap((row) => rowLevelWith(other, row) ?? []).filter(isRendered);
  if (!shown.length || partners.length < shown.length) return false;

  const grid = closestTo(pane, GRIDS);
  if (grid && grid === closestTo(other, GRIDS)) return true;
  const [one, two] = [shown[0].getBoundingClientRect(), partners[0].getBoundingClientRect()];
  const touch = Math.max(one.left - two.right, two.left - one.right) <= PANE_SLACK;
  return touch && rows.length > 1 && dialogOf(pane) === dialogOf(other);
}

/** @type {(pane: Element) => Element[]} */
const panesBeside = perPass((pane) => pagePanes().filter((other) => areSideBySide(pane, other)));

/**
 * A row, with its parts in other panes, from left to right.
 * @param {Element} row
 * @returns {Element[]}
 */
function partsOfRow(row) {
  const pane = fits(row, TABLE_ROWS) && parentElementOf(row);
  const others = pane ? panesBeside(pane).flatMap((other) => rowLevelWith(other, row) ?? []) : [];
  if (!others.length) return [row];

  // A pane that is scrolled sideways reaches under the pinned one, so the frames are compared.
  const leftOf = (/** @type {Element} */ part) =>
    (sidewaysBoxOf(part) ?? part).getBoundingClientRect().left;
  return [row, ...others].sort((one, other) => leftOf(one) - leftOf(other));
}

/**
 * Those parts that are in the row's own table, and so are read with it.
 * @param {Element} row
 */
function partsInTable(row) {
  const grid = row instanceof HTMLTableRowElement ? null : closestTo(row, GRIDS);
  return grid ? partsOfRow(row).filter((part) => holds(grid, part)) : [row];
}

/**
 * Whether an element is in any part of a row, or in any other container.
 * @param {Element} row
 * @param {Element | null} element
 */
const rowHolds = (row, element) =>
  holds(row, element) || partsOfRow(row).some((part) => holds(part, element));

/** @param {Element} row */
const cellsAcross = (row) => partsOfRow(row).flatMap((part) => cellsOf(part));

// Columns.

/** @param {Element} element */
const sidewaysBoxOf = (element) => closestWhere(parentOf(element), (at) => at.scrollLeft > 0);

/**
 * The heading of a cell's column: by their numbers, or else by standing above it.
 * @param {Element} cell
 */
function headingOfCell(cell) {
  const grid = closestTo(cell, GRIDS) ?? closestTo(cell, 'table');
  const headings = grid ? headingsOfGrid(grid) : [];
  const { x, width } = cell.getBoundingClientRect();
  const isAbove = (/** @type {Element} */ heading) => {
    const box = heading.getBoundingClientRect();
    return box.left <= x + width / 2 && x + width / 2 < box.right;
  };

  // Of several rows of headings, the last names the column.
  const heading =
    headings.findLast((each) => cell.ariaColIndex && each.ariaColIndex === cell.ariaColIndex) ??
    headings.findLast(isAbove);
  return heading ? cut(withoutSortArrows(shownText(heading)), LONGEST_LABEL) : '';
}

const headingsOfGrid = perPass((grid) =>
  withRole('columnheader', grid).filter((each) => isRendered(each) && tidy(shownText(each))),
);

/**
 * The cells under a heading.
 * @param {string} heading
 * @param {Element} [top]
 */
const cellsInColumn = (heading, top) =>
  queryAll('td, [role=cell], [role=gridcell]', top).filter(
    (cell) => fold(headingOfCell(cell)) === fold(heading) && isRendered(cell),
  );

/**
 * For a grid that numbers its rows and columns: what each cell said when it was last drawn.
 * @type {WeakMap<Element, Map<string, Map<string, string>>>}
 */
const drawnCells = new WeakMap();

/**
 * What a row's cells say, by the numbers of their columns.
 * @param {Element} row
 * @returns {[string, string][]}
 */
const numberedTextsOf = (row) =>
  [...row.querySelectorAll('[aria-colindex]')].map((cell) => [
    attribute(cell, 'aria-colindex'),
    tidy(shownText(cell)),
  ]);

/**
 * What is known of a grid's cells. An edit changes one row. If more have changed, the grid has been
 * sorted or filtered, and its numbers mean other records.
 */
const cellsKnownIn = perPass((grid) => {
  const rows = [...grid.querySelectorAll('[aria-rowindex]')];
  let known = drawnCells.get(grid) ?? new Map();
  const hasChanged = (/** @type {Element} */ row) =>
    numberedTextsOf(row).some(
      ([column, text]) => (known.get(row.ariaRowIndex)?.get(column) ?? text) !== text,
    );
  if (rows.filter(hasChanged).length > 1) known = new Map();

  for (const row of rows) {
    const earlier = known.get(row.ariaRowIndex) ?? [];
    known.set(row.ariaRowIndex, new Map([...earlier, ...numberedTextsOf(row)]));
  }
  drawnCells.set(grid, known);
  return /** @type {Map<string | null, Map<string, string>>} */ (known);
});

/**
 * What a row said in the columns that have since been scrolled out of the page.
 * @param {Element} row
 */
function undrawnTextsOf(row) {
  const grid = row.ariaRowIndex && closestTo(row, GRIDS);
  if (!grid || !drawnCells.has(grid)) return [];

  const drawn = new Map(partsOfRow(row).flatMap(numberedTextsOf));
  const known = [...(cellsKnownIn(grid).get(row.ariaRowIndex) ?? [])];
  return known.filter(([column, text]) => text && !drawn.has(column)).map(([, text]) => text);
}

/**
 * The rows that have all these texts, some of them in columns that are not drawn.
 * @param {string[]} anchors Folded.
 */
function rowsWithUndrawn(anchors) {
  return queryAll('[aria-rowindex]').filter((row) => {
    const undrawn = undrawnTextsOf(row);
    if (!undrawn.length || partsOfRow(row)[0] !== row) return false;
    const texts = [...undrawn, ...cellsAcross(row).map(({ text }) => text)].map(fold);
    return anchors.every((anchor) => texts.includes(anchor));
  });
}

/**
 * Notes a grid's cells as it is scrolled sideways, before the page takes them away.
 * @param {Event} event
 */
function noteCellsBeforeScroll({ target }) {
  const grid = target instanceof Element && target.scrollLeft > 0 && gridScrolledBy(target);
  if (grid) cellsKnownIn(grid);
}

/** @param {Element} box */
const gridScrolledBy = (box) => closestTo(box, GRIDS) ?? box.querySelector(GRIDS);

listen('scroll', noteCellsBeforeScroll, true);
