// Keeps what was typed into secret fields inside the page. Every recorded event leaves through
// `report`.

/** Shorter values would match ordinary words. */
const SHORTEST_SECRET = 4;
/** Properties of an event that Rust must get unchanged, even if a secret happens to be in one. */
const UNMASKED_PROPERTIES = wordSet('kind role tag type secret key origin');

/**
 * The ids, names and labels of secret fields. A page may show a password by swapping in a text
 * field, which is recognised by these.
 * @type {Set<string>}
 */
const secretIdentities = new Set();
/**
 * The last known value of each secret field.
 * @type {Map<Element, string>}
 */
const secretValues = new Map();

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
    if (!isSecret(field) || secretValues.has(field)) continue;

    secretValues.set(field, '');
    for (const identity of identitiesOf(field)) secretIdentities.add(identity);

    // Of the boxes for a code, often only the first is declared to be secret.
    if (field.matches('[maxlength="1"]')) {
      for (const box of codeBoxes(field)) secretFields.add(box);
    }
  }
}

/**
 * Whether a field stands where a secret field was, which is hidden or gone.
 * @param {Element} field
 */
function replacesSecretField(field) {
  const placeOf = (/** @type {Element} */ element) => pathOf(element.parentElement ?? element);
  return [...secretValues.keys()].some(
    (old) => old !== field && !isRendered(old) && placeOf(old) === placeOf(field),
  );
}

/**
 * Decides whether a field is secret. If so, notes its value, so that `report` can mask that.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 */
function holdsSecret(field) {
  const standsInForSecret =
    replacesSecretField(field) ||
    identitiesOf(field).some((identity) => secretIdentities.has(identity));
  if (standsInForSecret) secretFields.add(field);

  if (!isSecret(field)) return false;
  secretValues.set(field, field.value);
  return true;
}

/**
 * Sends a recorded event, with any echo of a secret masked, in an address too.
 * @param {Record<string, unknown>} event
 */
function report(event) {
  const secrets = [...secretValues.values()]
    .filter((value) => value.length >= SHORTEST_SECRET)
    .flatMap((value) => [value, encodeURIComponent(value.toWellFormed())]);

  const json = JSON.stringify(event, (property, value) => {
    if (typeof value !== 'string' || UNMASKED_PROPERTIES.has(property)) return value;
    let masked = value;
    for (const secret of secrets) masked = masked.replaceAll(secret, '…');
    return masked.toWellFormed();
  });
  emit(JSON.parse(json));
}

/**
 * Warns the person that something they did can't be recorded.
 * @param {string} text
 */
function reportUnrecordable(text) {
  report({ kind: 'warning', text });
}
