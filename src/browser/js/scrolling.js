// Scrolling through lists and grids that draw only what is in view.

/** How long a list that was scrolled to its end gets to load more. */
const MORE_WITHIN_MS = 2000;
/** The share of a view that each move covers. They overlap, so that nothing falls between two. */
const VIEW_STRIDE = 0.9;

/**
 * The box that was scrolled at recording, or else the first long list that scrolls.
 * @param {string} selector Empty for the page.
 */
function scrolledBox(selector) {
  const isLongList = (/** @type {Element} */ box) =>
    box.scrollHeight > 2 * box.clientHeight &&
    box.clientHeight > 80 &&
    /auto|scroll/.test(getComputedStyle(box).overflowY);

  if (!selector) return document.scrollingElement;
  return queryAll(selector)[0] ?? queryAll('*').find(isLongList);
}

/**
 * @param {Element} box
 * @param {{ top: number } | { left: number }} position
 * @param {Query[]} queries
 */
async function isFoundAt(box, position, queries) {
  box.scrollTo({ ...position, behavior: 'instant' });
  // The page hears of the scroll in one frame, and draws its rows in the next.
  await nextFrame();
  await nextFrame();
  return withDecisions(() => queries.some((query) => lookUp(query).found.length));
}

/**
 * @param {Element} box
 * @param {number} deadline
 */
async function waitForMoreRows(box, deadline) {
  const height = box.scrollHeight;
  const until = Math.min(deadline, performance.now() + MORE_WITHIN_MS);
  while (box.scrollHeight === height && performance.now() < until) await nextChange(LOOK_AGAIN_MS);
}

/**
 * Scrolls a list that draws only the rows in view: to where the target was, then from end to end.
 * @param {Query[]} queries
 * @param {{ selector: string, top: number }} scroll
 * @param {number} ms
 */
async function scrollToFind(queries, scroll, ms) {
  const box = scrolledBox(scroll.selector);
  if (!box) return false;
  const deadline = performance.now() + ms;
  const start = box.scrollTop;
  if (await isFoundAt(box, { top: scroll.top }, queries)) return true;

  let top = 0;
  while (top < box.scrollHeight && performance.now() < deadline) {
    if (await isFoundAt(box, { top }, queries)) return true;

    const isAtEnd = box.scrollTop + box.clientHeight >= box.scrollHeight - 2;
    if (isAtEnd) {
      await waitForMoreRows(box, deadline);
      if (await isFoundAt(box, { top: box.scrollTop }, queries)) return true;
    }
    top += box.clientHeight * VIEW_STRIDE;
  }

  await isFoundAt(box, { top: start }, queries);
  return false;
}

/**
 * Scrolls a grid sideways: to its start, where its rows have their names, to where the target was,
 * and then from end to end.
 * @param {Query[]} queries
 * @param {{ selector: string, left: number }} scroll
 */
async function scrollAcrossToFind(queries, scroll) {
  const [box] = queryAll(scroll.selector);
  if (!box?.clientWidth) return false;

  const stride = box.clientWidth * VIEW_STRIDE;
  const sweep = Array.from({ length: box.scrollWidth / stride + 1 }, (_, index) => index * stride);
  for (const left of [0, scroll.left, ...sweep]) {
    if (await isFoundAt(box, { left }, queries)) return true;
  }
  await isFoundAt(box, { left: 0 }, queries);
  return false;
}
