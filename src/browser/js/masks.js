// What is drawn over the page for a screenshot.

/**
 * Animations grey an element out without touching the page's own styles.
 * @type {Animation[]}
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
  masks.push(
    ...queryAll('*')
      .filter((element) => isSecret(element) || shows(element))
      .map((element) => element.animate([grey, grey], { duration: 1, fill: 'both' })),
  );
}

function removeMasks() {
  for (const mask of masks.splice(0)) mask.cancel();
}

/**
 * Outlines an element until the masks are removed.
 * @param {number} node
 */
function highlight(node) {
  const outline = { outline: '3px solid #e8590c', outlineOffset: '2px' };
  masks.push(liveElement(node).animate([outline, outline], { duration: 1, fill: 'both' }));
}
