// The role that the browser starts from the manifest. It passes bytes between the extension and the host, and decides nothing.
import { dial } from './transport/address.ts';
import { encodeFrame } from './transport/frames.ts';

const { CHAPERONE_RELAY_FOLDER: folder, CHAPERONE_RELAY_SECRET: secret } = process.env;
const host = folder && secret ? await dial(folder, 'relay.sock') : undefined;
if (!host) {
  console.error('This browser was not started by a Chaperone host.');
  process.exit(1);
}

host.write(encodeFrame(JSON.stringify({ secret })));
process.stdin.pipe(host).pipe(process.stdout);
host.on('error', () => process.exit(1)).on('close', () => process.exit(0));
