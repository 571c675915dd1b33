// The role that the browser starts from the manifest. It joins the extension to the host, and decides nothing.
import { spawn } from 'node:child_process';
import { dial } from './transport/address.ts';
import { encodeFrame } from './transport/frames.ts';

const { CHAPERONE_RELAY_FOLDER: folder, CHAPERONE_RELAY_SECRET: secret } = process.env;
const host = folder && secret ? await dial(folder, 'relay.sock') : undefined;
if (!host) {
  console.error('This browser was not started by a Chaperone host.');
  process.exit(1);
}

// From here on it only copies bytes, which `cat` does in a tenth of Node's memory. Nothing below may yield, or this
// process would read what is meant for the extension. When either direction ends, so does the other.
host.write(encodeFrame(JSON.stringify({ secret })));
const toExtension = spawn('/bin/cat', { stdio: [host, 'inherit', 'ignore'] });
spawn('/bin/sh', ['-c', '/bin/cat; kill "$1"', import.meta.filename, String(toExtension.pid)], {
  stdio: ['inherit', host, 'ignore'],
});
process.exit(0);
