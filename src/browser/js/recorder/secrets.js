// Decides which fields are secret. Their values are reported apart from all others, so that Rust
// can keep them, and their echoes on later pages, out of the routine.

/**
 * The ids, names and labels of secret fields. A page may show a password by swapping in a text
 * field, which is recognised by these.
 * @type {Set<string>}
 */
const secretIdentities = new Set();
/**
 * The secret fields that this document has had.
 * @type {Set<Element>}
 */
const knownSecretFields = new Set();
/**
 * Those that have yet to be shown, as in a sign-in that asks for the name first.
 * @type {WeakSet<Element>}
 */
const waitingSecretFields = new WeakSet();

/**
 * A field's id, name and label, each with a prefix that keeps the three apart.
 * @param {Element} field
 */
function identitiesOf(field) {
  const id = attribute(field, 'id');
  const name = attribute(field, 'name');
  const label = labelOf(field);

  const identities = [];
  if (id) identities.push(`id:${id}`);
  if (name) identities.push(`name:${name}`);
  if (label) identities.push(`label:${label}`);
  return identities;
}

/** Notes every secret field, before the page can change its type or replace it. */
function noteSecretFields() {
  for (const field of pageInputs()) {
    if (!isSecret(field)) continue;
    if (!isRendered(field) && !knownSecretFields.has(field)) waitingSecretFields.add(field);
    if (isRendered(field)) waitingSecretFields.delete(field);
    if (knownSecretFields.has(field)) continue;

    knownSecretFields.add(field);
    for (const identity of identitiesOf(field)) secretIdentities.add(identity);

    // Of the boxes for a code, often only the first is declared to be secret.
    if (fits(field, '[maxlength="1"]')) {
      for (const box of codeBoxes(field)) secretFields.add(box);
    }
  }
}

/**
 * Whether a field stands where a secret field was, which is hidden or gone.
 * @param {Element} field
 */
function replacesSecretField(field) {
  const placeOf = (/** @type {Element} */ element) => pathOf(parentElementOf(element) ?? element);
  // A field with a name of its own, before a password that has never been shown, is the user's.
  const hasOwnName = labelOf(field) !== '' && !isCalledSecret(field);
  const comesLater = (/** @type {Element} */ old) =>
    waitingSecretFields.has(old) && hasOwnName && labelOf(old) !== labelOf(field);

  return [...knownSecretFields].some(
    (old) =>
      old !== field && !comesLater(old) && !isRendered(old) && placeOf(old) === placeOf(field),
  );
}

/**
 * Decides whether a field is secret.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 */
function holdsSecret(field) {
  const standsInForSecret =
    replacesSecretField(field) ||
    identitiesOf(field).some((identity) => secretIdentities.has(identity));
  const isDrawnAsDots = /disc|circle|square/.test(
    getComputedStyle(field).getPropertyValue('-webkit-text-security'),
  );
  if (standsInForSecret || isDrawnAsDots) secretFields.add(field);

  if (!isSecret(field)) return false;
  knownSecretFields.add(field);
  return true;
}

/**
 * Sends a recorded event. A JSON parser would refuse half of a surrogate pair.
 * @param {Record<string, unknown>} event
 */
function report(event) {
  const json = JSON.stringify(event, (_, value) =>
    typeof value === 'string' ? value.toWellFormed() : value,
  );
  emit(JSON.parse(json));
}

/**
 * Warns the person that something they did can't be recorded.
 * @param {string} text
 */
function reportUnrecordable(text) {
  report({ kind: 'warning', text });
}
