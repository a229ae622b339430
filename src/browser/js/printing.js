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

function endPrinting() {
  for (const style of printingStyles.splice(0)) style.cancel();
  dispatchEvent(new Event('retread-printed'));
}

listen('retread-print', () => emit({ kind: 'printing' }));
