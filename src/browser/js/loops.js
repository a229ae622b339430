// A loop's items, the one that it is at, and the controls that bring more.

/**
 * What a loop's item is known by.
 * @typedef {object} RowLocator
 * @property {Query} items
 * @property {number} node
 * @property {string} address Where the list is.
 * @property {[number, string][]} identity The cells that identify it, by position.
 * @property {[number, string][]} cells All that it said when it was listed.
 */

/** @param {Query} items */
function itemsOf(items) {
  // With no `in`, an inner loop's items are in the outer loop's row.
  const outerRow = () => (items.row && currentRow(items.row)) || undefined;
  const scopes = items.within ? scopesOf(items.within) : [outerRow()];

  const rows = scopes.flatMap((scope) => matching(items, scope));
  return { scopes, rows: atPosition(rows, items.nth) };
}

/**
 * A loop's items as they stand. `lists` is 0 while their container is not there.
 * @param {Query} items
 */
function listItems(items) {
  const { scopes, rows } = itemsOf(items);
  const listing = listingOf(rows, scopes[0]);

  // A section is all of the elements under one heading.
  const isOneContainer = scopes.length === 1 || (items.within?.role === 'section' && scopes.length);
  return isOneContainer ? listing : { ...listing, lists: scopes.length };
}

/**
 * @param {Element | null} row
 * @param {RowLocator['identity']} identity
 */
function hasCells(row, identity) {
  const cells = row?.isConnected && row.checkVisibility() ? columnCellsOf(row) : null;
  return !!cells && identity.every(([index, text]) => (cells[index]?.text ?? '') === text);
}

/**
 * The item's element: the one that was listed, or its like after the page has drawn the list again.
 * @param {RowLocator} locator
 * @returns {Element | null}
 */
function currentRow({ items, node, identity }) {
  if (identity.length && hasCells(elementOf(node), identity)) return elementOf(node);
  const alike = itemsOf(items).rows.filter((row) =>
    identity.length ? hasCells(row, identity) : numberOf(row) === node,
  );
  return alike.length === 1 ? alike[0] : null;
}

/**
 * A test for elements that belong to another of the loop's items.
 * @param {RowLocator} locator
 */
function otherRows(locator) {
  const own = currentRow(locator);
  const { rows } = itemsOf(locator.items);

  // The page that a row leads to may have rows too. Those are no items of the loop.
  const isLoopsList = own || locator.items.within?.name || location.href === locator.address;
  const others = new Set(
    isLoopsList ? rows.filter((row) => row !== own).flatMap(partsInTable) : [],
  );
  return (/** @type {Element} */ element) => !!closestWhere(element, (box) => others.has(box));
}

/**
 * A test for the elements that a step may use while a loop is at an item.
 *
 * Those of other items never count. And a target that other items have is each item's own: where
 * this one lacks it, its namesake in a toolbar is for something else. Only a dialog, a menu or a
 * message can then still be about this item.
 * @param {RowLocator} locator
 * @param {boolean} rowOnly Whether the target is known to stand in the item.
 * @param {Element[]} matches The target's matches in the whole page.
 */
function usableFromRow(locator, rowOnly, matches) {
  const own = currentRow(locator);
  const isInOwnRow = (/** @type {Element} */ element) => !!own && belongsTo(own, element);
  if (rowOnly) return isInOwnRow;

  const isInOtherRow = otherRows(locator);
  const isPerItem = matches.some(isInOtherRow);
  const isRaised = (/** @type {Element} */ element) =>
    !!dialogOf(element) ||
    !!closestWhere(element, (box) => fits(box, `${POPUPS}, ${LIVE_REGIONS}`));
  return (/** @type {Element} */ element) =>
    !isInOtherRow(element) && (!isPerItem || isInOwnRow(element) || isRaised(element));
}

/**
 * Brings a list's end into view, in the page and in any box that scrolls.
 * @param {Query} items
 */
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

/**
 * Whether a listed row is still there as it was.
 * @param {RowLocator} locator
 */
const hasRow = ({ node, cells, address }) =>
  location.href === address && hasCells(elementOf(node), cells);

/** How many of a page's lists are compared with a loop's recorded one. */
const MOST_LISTS = 50;

/** Mirrors `ListFacts` in Rust: the tables and lists on show, outside the page's margins. */
function describeLists() {
  const lists = queryAll(`${TABLES}, ul, ol, [role=list]`).filter(
    (list) => isRendered(list) && ['', 'main'].includes(areaOf(list)),
  );
  return lists
    .slice(0, MOST_LISTS)
    .map((list) => ({ element: factsOf(list), name: listName(list) }));
}

/** No pager's control has a longer label, so the other controls of a large page are not sent. */
const LONGEST_PAGER_LABEL = 30;

/**
 * Mirrors `PagerControl` in Rust.
 * @param {Element} control
 */
const describePagerControl = (control) => ({
  node: numberOf(control),
  role: roleOf(control),
  label: labelOf(control),
  href: control instanceof HTMLAnchorElement ? control.href : '',
  submits: !!closestTo(control, 'form') && fits(control, SUBMIT_BUTTONS),
  is_rel_next: fits(control, '[rel~=next]'),
  is_inert: isDisabled(control) || getComputedStyle(control).pointerEvents === 'none',
  classes: [...control.classList, ...(parentOf(control)?.classList ?? [])],
});

/**
 * Mirrors `Pager` in Rust.
 * @param {Query} nextPage
 */
function describePager(nextPage) {
  const matches = candidates(nextPage);
  const mayTurnPage = (/** @type {Element} */ control) =>
    isShown(control) &&
    (fits(control, '[rel~=next]') || labelOf(control).length <= LONGEST_PAGER_LABEL);
  const others = matches.length ? [] : queryAll(CONTROLS).filter(mayTurnPage);

  return {
    address: location.href,
    matches: matches.map(describePagerControl),
    others: others.map(describePagerControl),
  };
}
