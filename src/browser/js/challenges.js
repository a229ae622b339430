// Signs that a site doubts whether its visitor is a person.

/** A page with more text than this has content, and is no notice in its place. */
const LONGEST_REFUSAL = 1500;

/** The frames and pictures by which sites ask whether a visitor is a person. */
const CAPTCHAS = `
  iframe:is([src*=captcha i], [title*=captcha i], [src*="challenges.cloudflare.com"],
    [src*="arkoselabs.com"]):not([src*="size=invisible"]),
  :is(img, canvas, input):is([id*=captcha i], [name*=captcha i], [src*=captcha i], [alt*=captcha i]),
  [data-sitekey]:not(button, input, [data-size=invisible])`;
const CAPTCHA_ANSWERS = `:is(input:not([type=hidden]), textarea)[name*=captcha i],
  [name*=captcha-response i], [name=cf-turnstile-response]`;

/** Mirrors `Challenge` in Rust. */
function describeChallenge() {
  const text = tidy(document.body ? shownText(document.body) : '');
  const isAnswered = queryAll(CAPTCHA_ANSWERS).some((field) => Reflect.get(field, 'value'));
  const takesRoom = (/** @type {Element} */ each) =>
    isRendered(each) && each.getBoundingClientRect().height > TINY_PIXELS;
  return {
    notice: text.length > LONGEST_REFUSAL ? '' : text.toWellFormed(),
    status: Reflect.get(performance.getEntriesByType('navigation')[0] ?? {}, 'responseStatus') ?? 0,
    has_open_captcha: !isAnswered && queryAll(CAPTCHAS).some(takesRoom),
  };
}
