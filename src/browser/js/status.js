// What a page shows about its state: possible errors, a sign-in form, and its headings. Rust decides which of
// the notices are errors.

const POSSIBLE_COMPLAINTS = [
  '[role=alert], [aria-invalid=true], input, select, textarea',
  '[class*=error i], [class*=danger i], .invalid-feedback',
].join(', ');
const INVALID = '[aria-invalid=true], :user-invalid';
/** More text than this is a part of the page, and no message. */
const LONGEST_NOTICE = 400;
/** The least by which red exceeds green and blue, of 255, in a tint that still looks red. */
const FAINTEST_RED = 12;
/** The share of a page's width that a side bar may take. */
const MARGIN_SHARE = 0.3;
/** A page that only signs in has no more controls outside its form. */
const MOST_CONTROLS_BESIDE_SIGN_IN = 12;
/** A page's offer to sign in is this short, and stands among so many first controls. */
const LONGEST_SHORT_LABEL = 30;
const MOST_SHORT_LABELS = 200;

const possibleComplaints = perPage(() => [...document.querySelectorAll(POSSIBLE_COMPLAINTS)]);
const pageInputs = perPage(() => queryAll('input'));

/**
 * Mirrors `Notice` in Rust.
 * @param {Element} element
 */
function noticeOf(element) {
  const isInvalid = fits(element, INVALID);
  if (fits(element, 'html, body, form, a, button')) return null;
  if (!isInvalid && fits(element, 'input, select, textarea')) return null;
  // Text for screen readers alone is a pixel high.
  if (!isRendered(element) || element.getBoundingClientRect().height < 3) return null;

  if (isInvalid) {
    if (!fits(element, FIELDS)) return null;
    const reason = String(Reflect.get(element, 'validationMessage') ?? '').toWellFormed();
    return { kind: 'invalid_field', label: labelOf(element), reason };
  }

  const text = tidy(shownText(element)).toWellFormed();
  if (!text || text.length >= LONGEST_NOTICE) return null;
  const classes = attribute(element, 'class').toWellFormed();
  return { kind: 'message', text, classes, is_alert: element.role === 'alert' };
}

const notices = () => possibleComplaints().flatMap((element) => noticeOf(element) ?? []);

/**
 * The notices that were on show before the last input.
 * @type {ReturnType<typeof notices>}
 */
let earlierNotices = [];

function noteComplaints() {
  earlierNotices = notices();
}

/** @param {string} colour As CSS computes it, in any colour space. */
function isRed(colour) {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d');
  if (!canvas) return false;
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data;

  // Orange and yellow have more green than blue, and pink and purple the other way round.
  const strength = red - Math.max(green, blue);
  return strength >= FAINTEST_RED && Math.abs(green - blue) < strength / 3;
}

/** The sentences that are in red or on red. A link or a button is red for other reasons. */
function redLines() {
  /** @type {Map<string, boolean>} */
  const known = new Map();
  const isKnownRed = (/** @type {string} */ colour) => {
    if (!known.has(colour)) known.set(colour, isRed(colour));
    return known.get(colour);
  };
  const isInRed = (/** @type {Element} */ element) => {
    const { color, backgroundColor } = getComputedStyle(element);
    return isKnownRed(color) || isKnownRed(backgroundColor);
  };

  const texts = queryAll('div, p, span, li, strong').filter(
    (element) => hasOwnText(element) && !closestTo(element, 'a, button, td') && isInRed(element),
  );
  const lines = texts.filter(isRendered).map((element) => tidy(shownText(element)).toWellFormed());
  return lines.filter((line) => /\p{L}/u.test(line));
}

/** @param {Element} input */
const asksPassword = (input) =>
  fits(input, '[type=password], [autocomplete~=one-time-code]') && isRendered(input);

/**
 * Whether a password field is in a box at the edge of a page that is about something else.
 * @param {Element} input
 */
function isInSignInBox(input) {
  if (dialogOf(input)) return false;
  if (['complementary', 'banner', 'navigation', 'contentinfo'].includes(areaOf(input))) return true;

  const form = closestTo(input, 'form');
  if (!form) return false;
  const { left, right } = form.getBoundingClientRect();
  const isAtSide = right < innerWidth * MARGIN_SHARE || left > innerWidth * (1 - MARGIN_SHARE);
  const others = pageControls().filter((control) => !holds(form, control) && isShown(control));
  return isAtSide && others.length > MOST_CONTROLS_BESIDE_SIGN_IN;
}

const hasSignInBox = () => pageInputs().filter(asksPassword).some(isInSignInBox);

/** Mirrors `PageStatus` in Rust. */
function pageStatus() {
  return {
    earlier: earlierNotices,
    notices: notices(),
    asks_password: pageInputs().some(asksPassword),
    has_sign_in_box: hasSignInBox(),
  };
}

/** The short texts of the page's first links and buttons that are on show. */
function shortLabels() {
  const controls = queryAll('a[href], button, [role=button], [role=link]');
  const isShort = (/** @type {Element} */ control) =>
    tidy(rawTextOf(control)).length <= LONGEST_SHORT_LABEL && control.checkVisibility();
  const labels = controls.slice(0, MOST_SHORT_LABELS).filter(isShort).map(rawTextOf);
  return [...new Set(labels.map((label) => tidy(label).toWellFormed()))];
}

/** Mirrors `PageFacts` in Rust. */
function pageFacts() {
  const [navigation] = performance.getEntriesByType('navigation');
  const headings = queryAll(HEADINGS).filter(isRendered).map(shownText);
  // The boxes of one code ask for one thing.
  const fields = pageInputs().filter(asksPassword);
  const isOneCode = fields.length > 1 && fields.every((field) => fits(field, '[maxlength="1"]'));

  return {
    status: navigation instanceof PerformanceNavigationTiming ? navigation.responseStatus : 0,
    headings: [document.title, ...headings].map((text) => cut(tidy(text), LONGEST_HEADING)),
    password_fields: isOneCode ? 1 : fields.length,
    controls: pageControls().filter(isShown).length,
  };
}
