// What a page shows about its state: errors, a sign-in form, and ways to reveal or uncover an element.

const COMPLAINTS =
  '[role=alert], [aria-invalid=true], input, select, textarea, [class*=error i], [class*=danger i], .invalid-feedback';
/** Complaints that were on show before the last input. @type {Set<string>} */
let oldComplaints = new Set();

const possibleComplaints = perPage(() => [...document.querySelectorAll(COMPLAINTS)]);

/** What the page shows in the way of error messages and refused fields. */
function complaints() {
  return possibleComplaints().flatMap((element) => {
    if (
      element.matches(
        'html, body, form, a, button, :is(input, select, textarea):not([aria-invalid=true], :user-invalid)',
      ) ||
      !isRendered(element) ||
      element.getBoundingClientRect().height < 3
    )
      return [];
    if (element.matches('[aria-invalid=true], :user-invalid'))
      return element.matches(FIELDS)
        ? `${labelOf(element) || 'A field'}: ${Reflect.get(element, 'validationMessage') || 'not accepted'}`
        : [];
    const [classes, text] = [attribute(element, 'class'), tidy(shownText(element))];
    const styled =
      /error|danger|invalid/i.test(classes) &&
      (/^errors?$|alert|message|msg|note|notice|flash|toast|banner|feedback|list|summary/i.test(
        classes,
      ) ||
        element.role === 'alert');
    const worded =
      element.role === 'alert' &&
      /\b(error|failed|invalid|incorrect|wrong|denied|required|could not|cannot|unable)\b/i.test(
        text,
      );
    return text && text.length < 400 && (styled || worded) ? cut(text, 160) : [];
  });
}

function noteComplaints() {
  oldComplaints = new Set(complaints());
}

const pageInputs = perPage(() => queryAll('input'));

/** Mirrors `Signs` in Rust. */
const signs = () => ({
  complaints: [...new Set(complaints())].filter((text) => !oldComplaints.has(text)).slice(0, 3),
  asks_password: pageInputs().some(
    (input) => input.matches('[type=password], [autocomplete~=one-time-code]') && isRendered(input),
  ),
});

/** The controls that would show a hidden or folded element, outermost first. Each comes with whether hovering does it. @param {number} node */
function openersOf(node) {
  const target = liveElement(node);
  const folded = lineage(target)
    .filter(
      (at) =>
        !isRendered(at) ||
        at.ariaHidden === 'true' ||
        at.matches('details:not([open])') ||
        at.clientHeight + at.clientWidth === 0 ||
        (at.clientHeight === 0 && at.scrollHeight > 0),
    )
    .reverse();
  /** @type {Element[]} */
  const openers = [];
  for (const box of folded) {
    const id = CSS.escape(attribute(box, 'id'));
    const controls = id
      ? rootOf(box).querySelectorAll(
          `[aria-controls~="${id}"], [href="#${id}"], [data-target="#${id}"], [data-bs-target="#${id}"], [popovertarget="${id}"]`,
        )
      : [];
    const before = box.previousElementSibling;
    const beside = before
      ? [before, ...before.querySelectorAll(CONTROLS)].filter(isControl).slice(-1)
      : [];
    openers.push(
      ...controls,
      ...box.querySelectorAll(':scope > summary'),
      ...(roleOf(box) === 'tabpanel' ? referenced(box, 'aria-labelledby') : []),
      ...beside,
    );
  }
  const rest = closestWhere(parentOf(target), isRendered);
  return {
    clicks: [...new Set(openers)]
      .filter((opener) => opener !== target && isRendered(opener))
      .map(factsOf),
    hover:
      rest && rest !== document.body && rest.getBoundingClientRect().height < 200
        ? factsOf(rowOf(rest) ?? rest)
        : null,
  };
}

/** The words and controls of the notice that an element is, or is in. A backdrop's own dialog often stands beside it. @param {number} node */
function describeCover(node) {
  const element = liveElement(node);
  let cover =
    dialogOf(element) ??
    lineage(element)
      .filter((at) => /fixed|sticky/.test(getComputedStyle(at).position))
      .at(-1) ??
    element;
  if (isControl(cover))
    cover =
      closestWhere(cover, (at) => getComputedStyle(at).position === 'absolute' && !isControl(at)) ??
      cover;
  const controlsIn = (/** @type {Element} */ box) =>
    queryAll(CONTROLS).filter((control) => holds(box, control) && isRendered(control));
  if (!controlsIn(cover).length) {
    cover =
      [cover.nextElementSibling, cover.previousElementSibling].find(
        (box) =>
          box && /fixed|absolute/.test(getComputedStyle(box).position) && controlsIn(box).length,
      ) ?? cover;
  }
  return {
    text: cut(tidy(`${attribute(cover, 'aria-label')} ${shownText(cover)}`), 600),
    controls: controlsIn(cover).slice(0, 30).map(factsOf),
  };
}

/** Elements that were asked about, and tags known to have no closed root. @type {WeakSet<Element>} */
const probedHosts = new WeakSet();
/** @type {Set<string>} */
const plainTags = new Set();

/** Elements that may hide a closed shadow root: custom ones, and boxes that have a size but no content. */
function possibleHosts() {
  return queryAll('*')
    .filter(
      (element) =>
        !probedHosts.has(element) &&
        !shadowOf(element) &&
        !plainTags.has(element.localName) &&
        element.localName !== TOOLBAR_TAG &&
        (element.localName.includes('-')
          ? element.matches(':defined')
          : element.matches('div:empty, span:empty') &&
            element.clientHeight > 16 &&
            element.clientWidth > 40),
    )
    .slice(0, 200);
}

/** Takes the protocol's answer about one of `possibleHosts`. @param {Element} host @param {ShadowRoot | undefined} root */
function adoptRoot(host, root) {
  probedHosts.add(host);
  if (root) {
    closedRoots.set(host, root);
    lasting.clear();
    watchRoot(root);
  } else if (host.localName.includes('-')) plainTags.add(host.localName);
}
