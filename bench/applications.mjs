// Two real applications on one loopback server: Wagtail's admin, and Django's own beside it.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { freePort, until } from './lib.mjs';

const PACKAGES = ['wagtail==7.0.3', 'django==5.2.7'];
const FOLDER = path.resolve('target/bench-applications');

export const USER = { name: 'clerk', password: 'bench-only-4417' };

/** Added to the settings that `wagtail start` writes. */
const SETTINGS = `
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.flatpages"]
SITE_ID = 1
DATABASES["default"]["NAME"] = os.environ["DATABASE"]
# Two writers then wait for each other, and neither fails.
DATABASES["default"]["OPTIONS"] = {"transaction_mode": "IMMEDIATE"}
# The default hash takes half a second on purpose, whoever signs in.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# These would ask other hosts.
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
`;

const QUERY =
  'import json, sqlite3, sys\n' +
  'print(json.dumps(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()))';

const inFolder = (...names) => path.join(FOLDER, ...names);
const [python, seed, live] = [inFolder('bin/python'), inFolder('seed.db'), inFolder('live.db')];

const optionsFor = (database) => ({
  cwd: inFolder('site'),
  env: { ...process.env, DATABASE: database, DJANGO_SUPERUSER_PASSWORD: USER.password },
});

/** This server sends no expiry, so a browser caches a file for a tenth of its age. */
function backdateStaticFiles() {
  const longAgo = new Date('2020-01-01');
  for (const name of fs.readdirSync(inFolder('lib'), { recursive: true })) {
    if (name.includes('/static/')) fs.utimesSync(inFolder('lib', name), longAgo, longAgo);
  }
}

function install() {
  if (fs.existsSync(seed)) return;
  console.error(`Installing ${PACKAGES.join(' and ')} into ${FOLDER}.`);
  fs.rmSync(FOLDER, { recursive: true, force: true });
  execFileSync('python3', ['-m', 'venv', FOLDER]);
  execFileSync(inFolder('bin/pip'), ['install', '--quiet', ...PACKAGES]);

  fs.mkdirSync(inFolder('site'));
  execFileSync(inFolder('bin/wagtail'), ['start', 'office', inFolder('site')]);
  fs.appendFileSync(inFolder('site/office/settings/base.py'), SETTINGS);

  const manage = (...words) => execFileSync(python, ['manage.py', ...words], optionsFor(live));
  manage('migrate');
  manage('createsuperuser', '--no-input', '--username', USER.name, '--email', 'a@example.com');
  backdateStaticFiles();
  fs.renameSync(live, seed);
}

/** Starts the server, which ends with this process. */
export async function applications() {
  install();
  const reset = () => fs.copyFileSync(seed, live);
  reset();

  const address = `127.0.0.1:${await freePort()}`;
  const words = ['manage.py', 'runserver', '--noreload', address];
  const server = spawn(python, words, { ...optionsFor(live), stdio: 'ignore' });
  server.unref();
  process.on('exit', () => server.kill());

  const url = `http://${address}`;
  await until(() => fetch(`${url}/admin/`).then(Boolean, () => false));
  const rows = (sql) => JSON.parse(execFileSync(python, ['-c', QUERY, live, sql]));
  return { url, reset, rows };
}
