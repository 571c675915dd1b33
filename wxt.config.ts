import { defineConfig } from 'wxt';
import identity from './manifests/extension.json';

export default defineConfig({
  srcDir: 'extension',
  publicDir: 'extension/public',
  outDir: 'dist',
  outDirTemplate: 'extension',
  imports: false,
  manifest: {
    name: 'Chaperone',
    key: identity.key,
    minimum_chrome_version: '127',
    permissions: ['alarms', 'debugger', 'nativeMessaging', 'notifications', 'storage', 'tabs', 'webNavigation'],
    host_permissions: ['http://*/*', 'https://*/*'],
  },
});
