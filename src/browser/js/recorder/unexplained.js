// Notices a field that changes with no input to explain it, as when a password manager or another
// extension fills it. A replay would leave that field as it finds it.

/** A value changes with no event, so the fields are looked at this often. */
const LOOK_AT_FIELDS_MS = 400;
/** A change this soon after an input, a reply or the end of loading is the page's answer to it. */
const EXPLAINED_WITHIN_MS = 2500;

/** @type {WeakMap<Element, string>} */
const lastFieldStates = new WeakMap();
/**
 * Each field is told of once, since it may be a clock.
 * @type {WeakSet<Element>}
 */
const unexplainedFields = new WeakSet();

function lookAtFields() {
  const now = performance.now();
  const isExplained = Math.min(now - view.gestureAt, latenessOf(now)) < EXPLAINED_WITHIN_MS;

  for (const field of formControls()) {
    const state = stateOf(field);
    const hasChanged = (lastFieldStates.get(field) ?? state) !== state;
    lastFieldStates.set(field, state);

    const isEditable = hasChanged && !fits(field, '[readonly], :disabled') && isShown(field);
    if (isEditable && !isExplained && !unexplainedFields.has(field)) {
      unexplainedFields.add(field);
      report({ kind: 'unexplained', target: describe(field) });
    }
  }
}

setInterval(lookAtFields, LOOK_AT_FIELDS_MS);
