// Picking an element for one of the toolbar's tools.

const PICK_OUTLINE = '2px solid #2f6fed';

const picking = {
  /** The tool that is waiting for an element, or ''. */
  tool: '',
  /** Whether the click that picked an element is still under way, and is kept from the page. */
  swallowsClick: false,
  /**
   * The outline around the element that a click would pick.
   * @type {Animation | null}
   */
  outline: null,
};

const isPicking = () => picking.tool !== '' || picking.swallowsClick;

/**
 * The element that a click here picks.
 * @param {MouseEvent} event
 */
function pickTarget(event) {
  const hit = elementAt(event.clientX, event.clientY);
  if (!hit) return null;

  const message = closestWhere(hit, (at) => ['heading', 'status', 'alert'].includes(roleOf(at)));
  if (message) return message;

  // A column's heading stands for its whole table.
  if (picking.tool === 'read') {
    const table = closestTo(
      closestWhere(hit, (at) => roleOf(at) === 'columnheader'),
      TABLES,
    );
    if (table) return table;
  }
  return gestureTarget(hit);
}

/**
 * What a read of an element gives, in short.
 * @param {Element} element
 */
function previewOf(element) {
  const count = readRows(numberOf(element))?.rows.length;
  if (count === undefined) return readElement(numberOf(element));
  return count === 1 ? '1 row' : `${count} rows`;
}

/** @param {Element} element */
function reportPick(element) {
  if (picking.tool === 'secret' && isTextField(element)) {
    secretFields.add(element);
    knownSecretFields.add(element);
  }

  scanAndReport();
  const text = picking.tool === 'read' && !isSecret(element) ? previewOf(element) : '';
  report({ kind: 'picked', tool: picking.tool, target: describe(element), text });
  picking.tool = '';
}

/**
 * Picks at the press, and keeps every event of that click from the page.
 * @param {Event} event
 */
function interceptPick(event) {
  if (!(event instanceof MouseEvent) || !isPersonsInput(event)) return;
  if (event.type === 'pointerdown') picking.swallowsClick = picking.tool !== '';
  if (!picking.swallowsClick) return;

  event.preventDefault();
  event.stopImmediatePropagation();

  if (event.type === 'pointerdown') {
    const element = pickTarget(event);
    if (element) reportPick(element);
  } else if (event.type === 'click') {
    picking.swallowsClick = false;
  }
}

/** @param {PointerEvent} event */
function outlinePickTarget(event) {
  picking.outline?.cancel();
  if (!picking.tool || !isPersonsInput(event)) return;

  // An animation leaves the page's own styles as they were.
  const keyframes = { outline: [PICK_OUTLINE, PICK_OUTLINE] };
  picking.outline =
    pickTarget(event)?.animate(keyframes, { duration: 1, fill: 'forwards' }) ?? null;
}

for (const type of GUARDED_POINTER) listen(type, interceptPick, true);
listen('pointerover', outlinePickTarget, true);
