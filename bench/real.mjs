// The benchmarks on real applications. Each side is timed as a process, and judged by the database.
import assert from 'node:assert/strict';
import YAML from 'yaml';
import { applications, USER } from './applications.mjs';
import { median, range, ratio, timed, Workspace } from './lib.mjs';
import { choose, click, fill, open, perform, see, submit } from './steps.mjs';

const ROUNDS = 7;
const BATCH_ROWS = 200;

const NEW_PAGE = '/django-admin/flatpages/flatpage/add/';
const PAGES = 'select url, title, content from django_flatpage order by length(url), url';

const ADDED = 'was added successfully';

const signIn = (button) => [
  fill('Username', USER.name),
  fill('Password', USER.password),
  click('button', button),
];

const enterPage = ([path, title, content]) => [
  fill('URL', path),
  fill('Title', title),
  fill('Content', content),
  choose('Sites', 'example.com'),
  click('button', 'Save'),
  see(ADDED),
];

const HOURS = ['/hours/', 'Opening hours', 'Closed on Mondays'];

const TASKS = {
  'Django: add a page': {
    start: '/django-admin/',
    steps: [
      ...signIn('Log in'),
      click('link', 'Flat pages'),
      click('link', 'Add flat page'),
      ...enterPage(HOURS),
    ],
    query: PAGES,
    expected: [HOURS],
  },
  'Django: search and delete': {
    start: '/django-admin/auth/group/',
    steps: [
      ...signIn('Log in'),
      fill('Search', 'Moder'),
      click('button', 'Search'),
      click('link', 'Moderators'),
      click('link', 'Delete'),
      click('button', 'Yes'),
      see('was deleted successfully'),
    ],
    query: 'select name from auth_group',
    expected: [['Editors']],
  },
  'Wagtail: add a redirect': {
    start: '/admin/',
    steps: [
      ...signIn('Sign in'),
      click('button', 'Settings'),
      click('link', 'Redirects'),
      click('link', 'Add redirect'),
      fill('Redirect from', '/hours'),
      fill('Redirect to any URL', 'https://example.com/visit'),
      click('button', 'Create'),
      see('added'),
    ],
    query: 'select old_path, redirect_link from wagtailredirects_redirect',
    expected: [['/hours', 'https://example.com/visit']],
  },
  'Wagtail: unpublish a page': {
    start: '/admin/pages/',
    steps: [
      ...signIn('Sign in'),
      click('button', "More options for 'Home'"),
      click('link', "Unpublish page 'Home'"),
      click('button', 'Yes, unpublish it'),
      see('unpublished'),
    ],
    query: "select live from wagtailcore_page where title = 'Home'",
    expected: [[0]],
  },
};

async function recorded(site, steps) {
  const workspace = new Workspace({ RETREAD_SECRET_PASSWORD: USER.password });
  site.reset();
  await workspace.record('job', steps[0].address, (page) => perform(page, steps));
  return workspace;
}

/** Edits the recorded routine, so that each of the values comes from an input. */
function makeInputs(workspace, names, values) {
  const routine = YAML.parse(workspace.read('routines/job.yaml'));
  routine.inputs = { ...routine.inputs, ...Object.fromEntries(names.map((name) => [name, null])) };
  for (const step of routine.steps.filter((step) => values.includes(step.with))) {
    step.with = `\${${names[values.indexOf(step.with)]}}`;
  }
  workspace.write('routines/job.yaml', YAML.stringify(routine));
}

/** Times some work on fresh data, and checks what it stored. */
async function timedOn(site, { query, expected }, work) {
  site.reset();
  const ms = await timed(work);
  assert.deepEqual(site.rows(query), expected);
  return ms;
}

/** Splits a run's time between the steps that load a page, the other steps, and all the rest. */
function profileOf(workspace, report, processMs) {
  const { fingerprints } = YAML.parse(workspace.read('routines/job.yaml'));
  assert.equal(fingerprints.length, report.steps.length);

  const profile = { 'start and exit': processMs, 'page loads': 0, 'other steps': 0 };
  for (const [index, { ms }] of report.steps.entries()) {
    profile[fingerprints[index].effect?.loads ? 'page loads' : 'other steps'] += ms;
    profile['start and exit'] -= ms;
  }
  return profile;
}

/** Whole tasks, from the start of the process to its end. The two sides take turns. */
export async function tasks() {
  const site = await applications();
  const results = {};

  for (const [name, task] of Object.entries(TASKS)) {
    const steps = [open(site.url + task.start), ...task.steps];
    const workspace = await recorded(site, steps);
    const [own, theirs] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      let report;
      const ms = await timedOn(site, task, async () => (report = await workspace.run('job')));
      own.push({ ms: Math.round(ms), report });
      theirs.push(await timedOn(site, task, () => workspace.playwright(steps)));
    }

    const middle = median(own.map(({ ms }) => ms));
    results[name] = {
      'retread, ms': middle,
      'Playwright, ms': Math.round(median(theirs)),
      ratio: ratio(median(theirs), middle),
      ...profileOf(workspace, own.find(({ ms }) => ms === middle).report, middle),
    };
  }
  return results;
}

/** A file of rows into a form behind a sign-in, beside a script that loops in one page. */
export async function batch() {
  const site = await applications();
  const rows = range(BATCH_ROWS).map((row) => [`/page-${row}/`, `Page ${row}`, `Text ${row}`]);
  const task = { query: PAGES, expected: rows };

  const columns = ['path', 'title', 'content'];
  const opening = [open(site.url + NEW_PAGE), ...signIn('Log in')];
  const workspace = await recorded(site, [...opening, ...enterPage(HOURS)]);
  makeInputs(workspace, columns, HOURS);
  workspace.write('rows.csv', [columns, ...rows].join('\n'));

  const loop = (enter) => {
    const steps = rows.flatMap((row) => [opening[0], ...enter(row)]);
    return workspace.playwright([...opening, see('Add flat page'), ...steps.slice(1)]);
  };
  const loadOnly = ([url, title, content]) => [
    submit({ url, title, content, sites: '1' }),
    see(ADDED),
  ];
  const each = (jobs) => workspace.run('job', '--each', 'rows.csv', '--restart', '--jobs', jobs);
  const sides = {
    Playwright: () => loop(enterPage),
    // No tool that shows the site's pages can be much faster than this.
    'The page loads alone': () => loop(loadOnly),
    'retread, 1 job': () => each('1'),
    'retread, 2 jobs': () => each('2'),
  };

  const results = {};
  for (const [name, work] of Object.entries(sides)) {
    const perMinute = Math.round((BATCH_ROWS * 60_000) / (await timedOn(site, task, work)));
    results[name] = {
      'rows a minute': perMinute,
      ratio: ratio(perMinute, results.Playwright?.['rows a minute'] ?? perMinute),
      'sign-ins': site.rows('select count(*) from django_session')[0][0],
    };
  }
  return results;
}
