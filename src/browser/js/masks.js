// What is drawn over the page for a screenshot.

/**
 * Animations grey an element out without touching the page's own styles.
 * @type {{ cancel(): void }[]}
 */
const masks = [];

/**
 * What an element shows itself: a field's value or placeholder, or text that stands right in it.
 * @param {Element} element
 */
function maskableText(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    return (element.value || element.placeholder).toWellFormed();
  }
  if (element instanceof HTMLSelectElement) return element.textContent.toWellFormed();

  const isContent = hasOwnText(element) && !NOT_CONTENT.has(tagOf(element));
  return isContent ? rawTextOf(element).toWellFormed() : '';
}

const maskableTexts = () => [...new Set(queryAll('*').map(maskableText))];

/**
 * Hides secrets from a screenshot: fields that took one, and any text that repeats one.
 * @param {string[]} secrets As the page spells them.
 */
function maskSecrets(secrets) {
  const shows = (/** @type {Element} */ element) =>
    secrets.some((secret) => maskableText(element).includes(secret));
  const grey = { filter: 'contrast(0)', backgroundColor: '#888' };
  const isToMask = (/** @type {Element} */ element) =>
    (element instanceof HTMLInputElement ? isSecret(element) : secretFields.has(element)) ||
    shows(element);
  masks.push(
    ...queryAll('*')
      .filter(isToMask)
      .map((element) => element.animate([grey, grey], { duration: 1, fill: 'both' })),
  );
}

function removeMasks() {
  for (const mask of masks.splice(0)) mask.cancel();
}

const OUTLINE = { outline: '3px solid #e8590c', outlineOffset: '2px' };

/**
 * Outlines an element until the masks are removed.
 * @param {number} node
 */
function highlight(node) {
  masks.push(liveElement(node).animate([OUTLINE, OUTLINE], { duration: 1, fill: 'both' }));
}

/**
 * Brings an element into view, and outlines it above whatever covers it. That changes the page, so
 * it is only for a run that has ended. Returns whether there was anything to see.
 * @param {number} node
 */
function pointOut(node) {
  const element = liveElement(node);
  const { top, left, bottom, right } = element.getBoundingClientRect();
  if (top === bottom && left === right) return false;
  const isInView = top >= 0 && bottom <= innerHeight;
  const block = isInView ? 'nearest' : 'center';
  element.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });

  const [x, y, width, height] = roundedBox(element.getBoundingClientRect());
  const frame = Object.assign(document.createElement('div'), { popover: 'manual' });
  frame.style.cssText = `all: initial; position: fixed; left: ${x}px; top: ${y}px;
    width: ${width}px; height: ${height}px; pointer-events: none`;
  Object.assign(frame.style, OUTLINE);
  document.documentElement.append(frame);
  frame.showPopover();
  masks.push({ cancel: () => frame.remove() });
  return true;
}
