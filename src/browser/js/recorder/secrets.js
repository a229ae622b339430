// Keeps what was typed into secret fields inside the page.

/** Shorter values would match ordinary words. */
const SHORTEST_SECRET = 4;
/** How secret fields were known, so that a text field swapped in for one is secret too. @type {Set<string>} */
const secretMarks = new Set();
/** @type {Map<Element, string>} */
const secretValues = new Map();

/** @param {Element} field */
const marksOf = (field) =>
  [
    attribute(field, 'id') && `#${attribute(field, 'id')}`,
    attribute(field, 'name') && `=${attribute(field, 'name')}`,
    labelOf(field) && `"${labelOf(field)}`,
  ].filter(Boolean);

/** Notes every secret field, before the page can change its type or replace it. */
function noteSecretFields() {
  for (const field of pageInputs()) {
    if (!isSecret(field) || secretValues.has(field)) continue;
    secretValues.set(field, '');
    for (const mark of marksOf(field)) secretMarks.add(mark);
    if (field.matches('[maxlength="1"]')) for (const box of codeBoxes(field)) secretFields.add(box);
  }
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function holdsSecret(field) {
  const replaced = [...secretValues.keys()].some(
    (old) =>
      old !== field &&
      !isRendered(old) &&
      pathOf(old.parentElement ?? old) === pathOf(field.parentElement ?? field),
  );
  if (replaced || marksOf(field).some((mark) => secretMarks.has(mark))) secretFields.add(field);
  if (isSecret(field)) secretValues.set(field, field.value);
  return isSecret(field);
}

/** Sends a recorded event, with any echo of a secret taken out of what the page said. @param {Record<string, unknown>} event */
function report(event) {
  const secrets = [...secretValues.values()]
    .filter((value) => value.length >= SHORTEST_SECRET)
    .flatMap((value) => [value, encodeURIComponent(value.toWellFormed())]);
  const structural = ['kind', 'role', 'tag', 'type', 'secret', 'key', 'origin'];
  emit(
    JSON.parse(
      JSON.stringify(event, (key, value) =>
        typeof value === 'string' && !structural.includes(key)
          ? secrets.reduce((text, secret) => text.replaceAll(secret, '…'), value).toWellFormed()
          : value,
      ),
    ),
  );
}
