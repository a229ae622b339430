// What hides or covers an element, and the controls that would clear the way.

/** A box that shows its menu on hover is no taller than this. */
const TALLEST_HOVER_BOX = 200;
const LONGEST_COVER_TEXT = 600;
const MOST_COVER_CONTROLS = 30;

/** @param {Element} box */
function isFolded(box) {
  if (!isRendered(box) || box.ariaHidden === 'true' || fits(box, 'details:not([open])')) {
    return true;
  }
  return box.clientHeight === 0 && (box.clientWidth === 0 || box.scrollHeight > 0);
}

/**
 * The controls that name a box by its id.
 * @param {Element} box
 */
function controlsNaming(box) {
  const id = CSS.escape(attribute(box, 'id'));
  if (!id) return [];

  const selectors = [
    `[aria-controls~="${id}"], [popovertarget="${id}"]`,
    `[href="#${id}"], [data-target="#${id}"], [data-bs-target="#${id}"]`,
  ];
  return [...rootOf(box).querySelectorAll(selectors.join(', '))];
}

/**
 * The controls that may open a box: those that say so, and then the one just before it.
 * @param {Element} box
 */
function possibleOpeners(box) {
  const summaries = box.querySelectorAll(':scope > summary');
  const tabs = roleOf(box) === 'tabpanel' ? referenced(box, 'aria-labelledby') : [];
  const before = box.previousElementSibling;
  const beside = before ? [before, ...before.querySelectorAll(CONTROLS)].filter(isControl) : [];

  return [...controlsNaming(box), ...summaries, ...tabs, ...beside.slice(-1)];
}

/**
 * Mirrors `Openers` in Rust: what would show a hidden or folded element, outermost first.
 * @param {number} node
 */
function openersOf(node) {
  const target = liveElement(node);
  const folded = lineage(target).filter(isFolded).reverse();
  const openers = [...new Set(folded.flatMap(possibleOpeners))];

  const shown = closestWhere(parentOf(target), isRendered);
  const mayOpenOnHover =
    shown && shown !== document.body && shown.getBoundingClientRect().height < TALLEST_HOVER_BOX;
  // A record's row has a name, and its cell has none. The middle of any other row may be elsewhere.
  const row = shown && rowOf(shown);
  return {
    clicks: openers.filter((opener) => opener !== target && isRendered(opener)).map(factsOf),
    hover: mayOpenOnHover ? factsOf(row && isRowOfData(row) ? row : shown) : null,
  };
}

/** @param {Element} box */
const shownControlsIn = (box) =>
  queryAll(CONTROLS).filter((control) => holds(box, control) && isRendered(control));

/**
 * The notice that an element is, or is in.
 * @param {Element} element
 */
function noticeAround(element) {
  const positionOf = (/** @type {Element} */ box) => getComputedStyle(box).position;
  const isPinned = (/** @type {Element} */ box) => /fixed|sticky/.test(positionOf(box));
  const isPopover = (/** @type {Element} */ box) =>
    positionOf(box) === 'absolute' && !isControl(box);

  let notice = dialogOf(element) ?? lineage(element).findLast(isPinned) ?? element;
  if (isControl(notice)) notice = closestWhere(notice, isPopover) ?? notice;
  if (shownControlsIn(notice).length) return notice;

  // With no controls it is a backdrop, whose dialog often stands beside it.
  const isDialog = (/** @type {Element | null} */ box) =>
    box && /fixed|absolute/.test(positionOf(box)) && shownControlsIn(box).length;
  return [notice.nextElementSibling, notice.previousElementSibling].find(isDialog) ?? notice;
}

/**
 * Mirrors `Cover` in Rust: that notice's words and controls.
 * @param {number} node
 */
function describeCover(node) {
  const cover = noticeAround(liveElement(node));
  const isLaidOver = (/** @type {Element} */ box) =>
    !isControl(box) && /fixed|sticky|absolute/.test(getComputedStyle(box).position);
  return {
    floats: !!dialogOf(cover) || lineage(cover).some(isLaidOver),
    text: cut(tidy(`${attribute(cover, 'aria-label')} ${shownText(cover)}`), LONGEST_COVER_TEXT),
    controls: shownControlsIn(cover).slice(0, MOST_COVER_CONTROLS).map(factsOf),
  };
}

/**
 * Whether a frame is the notice that covers the page: it is inside the cover, or it stands in front
 * of a cover that says nothing itself.
 * @param {Element} owner
 * @param {number} node
 */
function frameIsNotice(owner, node) {
  const cover = noticeAround(liveElement(node));
  if (holds(cover, owner)) return true;

  const { x, y, width, height } = owner.getBoundingClientRect();
  return !tidy(shownText(cover)) && elementAt(x + width / 2, y + height / 2) === owner;
}
