// The inbox: what needs a person, with the buttons that settle it.

import { action } from './clicks.js';
import { openForm } from './dialog.js';
import { byId, card, facts, link, make, muted } from './dom.js';
import { post } from './server.js';
import { routineAddress, runAddress, state } from './state.js';
import { awaitEnding, toast } from './toasts.js';
import { formatTime } from './words.js';

/** @typedef {{ before: string, after: string[], by: string }} Heal */

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {string} kind
 * @property {string | null} routine
 * @property {string} title
 * @property {string} message
 * @property {string | null} at
 * @property {string | null} run
 * @property {number} times
 * @property {string | null} place
 * @property {string | null} key
 * @property {{ request: string, status: string, carried: Record<string, string> } | null} sent
 * @property {string[]} sent_before
 * @property {Record<string, string>} inputs
 * @property {string[]} advice
 * @property {string[]} choices
 * @property {Heal | null} heal
 * @property {{ address: string, profile: string } | null} sign_in
 */

/** @type {Record<string, string>} */
const CHOICES = {
  went_through: 'It went through',
  send_again: 'Send it again',
  not_sent: 'Not sent; leave it',
  allow: 'Only allow it',
  allow_and_send: 'Allow it and send',
  accept: 'Accept',
  reject: 'Reject',
  start: 'Start the daemon',
  dismiss: 'Dismiss',
};

/** @type {Record<string, string>} */
const ANSWERS = {
  accepted: 'which the site accepted',
  failed: 'which the site answered with an error',
  unanswered: 'to which no answer was heard',
};

/** @type {Record<string, string>} */
const FINDERS = { matcher: 'Found by the local matcher', model: 'Found by the model' };

const MORE_ITEMS = 50;

/** @param {import('./state.js').Desk} desk */
export function inboxCard({ items, item_count: total }) {
  if (total === 0) return card('inbox', 'Nothing needs you', null);

  const showMore = () => (state.itemsShown += MORE_ITEMS);
  const text = `Show more (${total - items.length} left)`;
  const more = total > items.length && action('button', { id: 'more-items', text }, showMore);
  return card('inbox', `Needs you (${total})`, null, ...items.map(itemArticle), more);
}

/** @param {Item} item */
function itemArticle(item) {
  const { routine, run, heal } = item;
  const owner = routine !== null && !heal && [link(routineAddress(routine), routine), ': '];
  const title = make('h3', {}, ...(owner || []), item.title);
  const times = item.times > 1 ? `, the last of ${item.times} runs` : '';
  const when = item.at && muted(formatTime(item.at), times);

  const isCode = ['invalid_routine', 'config'].includes(item.kind);
  const report = routine !== null && run && link(runAddress(routine, run), 'Report');
  return make(
    `article.item.${heal ? 'healed' : 'failed'}`,
    { id: `item ${item.id}`, ariaLabel: title.textContent },
    make('div.between', {}, title, when),
    heal && sides(heal, FINDERS[heal.by] ?? 'Found on the site'),
    make(isCode ? 'pre' : heal ? 'p.muted' : 'p.message', {}, item.message),
    whatWasSent(item),
    ...item.advice.map((advice) => muted(advice)),
    make(
      'div.buttons',
      {},
      signInButton(item),
      ...item.choices.map((choice) => choiceButton(item, choice)),
      report,
    ),
  );
}

/** @param {Item} item */
function whatWasSent({ place, key, inputs, sent, sent_before: before }) {
  /** @param {Record<string, string>} values */
  const listed = (values) =>
    Object.entries(values)
      .map(([name, value]) => `${name}: ${value}`)
      .join('\n');
  const write =
    sent && `${sent.request}, ${ANSWERS[sent.status] ?? sent.status}\n${listed(sent.carried)}`;
  return facts([
    ['At', place],
    ['Key', key],
    ['Inputs', listed(inputs)],
    ['Sent before', before.join('\n')],
    ['Sent', write?.trim()],
  ]);
}

/**
 * A step as the file has it, beside the steps that stand for it.
 * @param {Heal} heal
 * @param {string} finder
 */
export function sides({ before, after }, finder) {
  const lines = after.length > 0 ? after : ['(no longer needed)'];
  const insertions = lines.map((line) => make('div', {}, make('ins', {}, line)));
  return make(
    'div.sides',
    {},
    make('div', {}, muted('In the file'), make('del', {}, before)),
    make('div', {}, muted(finder), ...insertions),
  );
}

/** @param {Item} item */
function signInButton({ id, sign_in: signIn }) {
  const about = { id: `sign-in ${id}`, text: 'Sign in again' };
  return signIn && action('button.primary', about, () => post('window/sign-in', signIn));
}

/**
 * @param {Item} item
 * @param {string} choice
 */
function choiceButton(item, choice) {
  const sends = choice === 'send_again' || choice === 'allow_and_send';
  const about = { id: `${choice} ${item.id}`, text: CHOICES[choice] };
  const selector = ['accept', 'start'].includes(choice) ? 'button.primary' : 'button';
  return action(selector, about, () =>
    sends ? confirmSending(item, choice) : settle(item, choice),
  );
}

/**
 * What is sent twice can't be taken back, so this takes a second press.
 * @param {Item} item
 * @param {string} choice
 */
function confirmSending(item, choice) {
  const scope =
    item.kind === 'uncertain_key'
      ? 'This runs the routine now, for this row and any other that is new.'
      : 'This runs the routine now, from its first step.';
  openForm({
    title: `Send it again with ${item.routine}?`,
    content: [
      make('p', {}, scope),
      whatWasSent(item),
      ...item.advice.map((advice) => muted(advice)),
    ],
    buttons: [['Send it now', () => settle(item, choice)]],
  });
}

/**
 * @param {Item} item
 * @param {string} choice
 */
async function settle({ id }, choice) {
  const { words, run } = await post('settle', { id, choice });
  toast({ text: words });
  if (run) awaitEnding(run);
  // The item is about to go, and the next one's buttons must not inherit a key press.
  byId('inbox-title').focus({ preventScroll: true });
}
