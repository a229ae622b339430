// A page or a frame that prints itself.

/**
 * The styles that hide all but a frame, while its tab is being printed.
 * @type {Animation[]}
 */
const printingStyles = [];

/**
 * Has a frame fill its page, since only a whole tab can be saved as a PDF. Animations leave the
 * page's own styles as they were.
 * @param {Element} owner
 * @param {number} height The frame's document's, or 0 while that is not known.
 */
function showOnlyFrame(owner, height) {
  const impose = (/** @type {Element} */ element, /** @type {Keyframe} */ style) =>
    printingStyles.push(element.animate([style, style], { duration: 1, fill: 'both' }));
  const plain = { display: 'block', position: 'static', visibility: 'visible', opacity: 1 };
  const unbounded = { margin: 0, padding: 0, border: 'none', maxWidth: 'none', maxHeight: 'none' };

  for (const box of lineage(owner)) {
    const size = { width: '100%', height: box === owner ? `${height}px` : 'auto' };
    impose(box, { ...plain, ...unbounded, ...size, overflow: 'visible', transform: 'none' });
    if (box !== owner) impose(box, { fontSize: 0 });

    const parent = parentOf(box);
    for (const other of parent ? childElementsOf(parent) : []) {
      if (other !== box) impose(other, { display: 'none' });
    }
  }
}

/**
 * The print dialog halts a page's script, so a page may show a receipt, print, and at once put itself
 * back. With no dialog it runs on, and what it changes is taken back until the PDF is made.
 * @type {MutationRecord[]}
 */
const changesSincePrint = [];
const printObserver = new MutationObserver((changes) => {
  for (const change of changes) changesSincePrint.push(change);
});
const EVERY_CHANGE = {
  subtree: true,
  childList: true,
  attributeOldValue: true,
  characterDataOldValue: true,
};

/** @param {MutationRecord} change */
function takeBackChange(change) {
  const { target, attributeName, oldValue, nextSibling } = change;
  if (target instanceof CharacterData) {
    target.data = oldValue ?? '';
  } else if (target instanceof Element && attributeName) {
    if (oldValue === null) target.removeAttribute(attributeName);
    else target.setAttribute(attributeName, oldValue);
  } else {
    for (const node of change.addedNodes) target.removeChild(node);
    for (const node of change.removedNodes) target.insertBefore(node, nextSibling);
  }
}

/** This is observed too, so a second call brings back what the first took away. */
function takeBackChanges() {
  const changes = changesSincePrint.splice(0).concat(printObserver.takeRecords());
  changes.reverse().forEach(takeBackChange);
  for (const change of printObserver.takeRecords()) changesSincePrint.push(change);
  printObserver.disconnect();
}

function endPrinting() {
  for (const style of printingStyles.splice(0)) style.cancel();
  try {
    takeBackChanges();
  } finally {
    changesSincePrint.length = 0;
    dispatchEvent(new Event('retread-printed'));
  }
}

listen('retread-print', (event) => {
  event.preventDefault();
  // A browser prints a page only once it has loaded.
  const observe = () => printObserver.observe(document, EVERY_CHANGE);
  if (document.readyState === 'complete') observe();
  else addEventListener('load', observe, { once: true });
  emit({ kind: 'printing' });
});
