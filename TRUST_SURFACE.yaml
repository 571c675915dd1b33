schema_version: 1
component: chaperone
repo: browser-chaperone
runtime_classes: [cli, browser_control, policy_engine]
authority_summary: Lets agents drive a dedicated browser profile on the sites that the owner lists.
entrypoints:
  - { type: cli, path: bin/chaperone.js, purpose: The owner's commands and the MCP server on stdio }
  - { type: process, path: dist/host.js, purpose: Decides every call and starts the browser }
  - { type: native_messaging, path: dist/relay.js, purpose: Passes the extension's messages to the host }
network:
  listeners:
    - $CHAPERONE_HOME/run/agent.sock
    - $CHAPERONE_HOME/run/owner.sock
    - $CHAPERONE_HOME/run/relay.sock
    - 127.0.0.1, on ports chosen at random, while `chaperone demo` runs
  egress:
    - The browser's requests to listed sites, and the subresources of their pages
filesystem:
  writes: [$CHAPERONE_HOME]
browser_surfaces:
  permissions: [alarms, debugger, nativeMessaging, tabs, webNavigation]
  host_permissions: ["http://*/*", "https://*/*"]
