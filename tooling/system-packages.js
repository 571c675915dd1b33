// Installs the system programs that the demo and the tests need where that takes no password, and names them otherwise.
import { execFileSync, spawnSync } from 'node:child_process';
import which from 'which';

const has = (program) => which.sync(program, { nothrow: true }) !== null;
const doctor = spawnSync(process.execPath, ['bin/chaperone.js', 'doctor', '--no-launch', '--json'], {
  encoding: 'utf8',
});
const hasBrowser = JSON.parse(doctor.stdout).checks.some((check) => check.name === 'browser' && check.state !== 'fail');

const missing = hasBrowser ? [] : ['chromium'];
if (process.platform === 'linux' && !has('bwrap')) missing.push('bubblewrap');
if (process.platform === 'linux' && !has('strace')) missing.push('strace');

if (missing.length > 0 && process.getuid?.() === 0 && has('apt-get')) {
  const options = { stdio: ['ignore', 2, 2], env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
  execFileSync('apt-get', ['update'], options);
  execFileSync('apt-get', ['install', '-y', ...missing], options);
} else if (missing.length > 0) {
  console.error(`Missing: ${missing.join(', ')}. On Debian: sudo apt-get install ${missing.join(' ')}`);
  if (!hasBrowser) process.exit(1);
}
