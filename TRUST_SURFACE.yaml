# All the authority that Chaperone has. The tests fail when the build or a real run differs from this file, and
# `chaperone doctor` and the `*-surface` commands compare it with the live machine.
# $CHAPERONE_HOME is the data home, $WORKSPACE a folder that the owner added, $BROWSER_DATA an everyday
# browser's data folder, and * stands for part of one name.
# The format is schemas/trust-surface.schema.json of SocioProphet/superconscious, which allows further keys.
schema_version: "1.0"
component: chaperone
# The format wants owner/name, and the project has no hosted repository.
repo: local/browser-chaperone
runtime_classes: [cli, browser_control, terminal_control, policy_engine, credential_broker]
authority_summary: >-
  Lets agents drive a dedicated browser profile on the sites that the owner lists, read and change files in the folders
  that the owner adds, and run commands there in a sandbox. Anything beyond that is refused or needs the owner's approval.

entrypoints:
  - { type: cli, path: bin/chaperone.js, purpose: The owner's commands and the MCP server on stdio }
  - { type: library, path: dist/library.js, purpose: Tool calls from a Node program }
  - { type: process, path: dist/host.js, purpose: Decides every call and starts the browser }
  - { type: native_messaging, path: dist/relay.js, purpose: Passes the extension's messages to the host }
  - { type: process, path: dist/inside.js, purpose: Joins a sandbox's loopback to the host's sockets }
  - { type: extension, path: dist/extension, purpose: Drives pages and shows approvals }

# What may run under the host, by file name; a Node program goes by its script. `children: any` covers all below it.
processes:
  - { programs: [host.js], purpose: The host }
  - { programs: [browser], children: any, purpose: "The dedicated browser, its helpers and the relay" }
  - { programs: [rg], purpose: Searches a workspace }
  - { programs: [sh], purpose: "Kills the browser if the host dies, before a held request can leave" }
  - { programs: [bwrap], children: any, purpose: The sandbox and the commands in it }
  - { programs: [bash], children: any, purpose: "Starts the sandbox, or a command that the owner approved outside it" }
  - { programs: [sh, grep, ps], purpose: "End a command outside the sandbox, also when the host is killed" }
  - { programs: [git, mkfifo], purpose: "Read and write git's config files, and make pipes for output" }
  - {
      programs: [nsenter, mount],
      purpose: "Start a sandbox in its agent's namespaces, and cover a file in a running one, which is stopped meanwhile",
    }
  - { programs: [sh], children: any, purpose: "The owner's approvals.notifyCommand, when a request waits" }
  - { programs: [sh], children: any, purpose: The owner's --from-command of a sealed secret }
  - { programs: [crontab, ps, lsof, security], purpose: The owner's reports ask these what is installed and running }

# Nothing starts at login or on a schedule.
launch_services: []

network:
  # A listener with `when` is not there in ordinary use.
  listeners:
    - protocol: unix
      bind: $CHAPERONE_HOME/run/agent.sock
      auth: file mode
      purpose: Tool calls from agents
    - protocol: unix
      bind: $CHAPERONE_HOME/run/owner.sock
      auth: file mode
      purpose: The owner's commands and console
    - protocol: unix
      bind: $CHAPERONE_HOME/run/run.sock
      auth: file mode
      purpose: Starts a client in the sandbox for `chaperone run`, and relays its terminal
    - protocol: unix
      bind: $CHAPERONE_HOME/run/relay.sock
      auth: file mode and secret
      purpose: The extension's messages
    - protocol: unix
      bind: /tmp/chaperone-browser-*/*/SingletonSocket
      auth: file mode
      purpose: The browser's own lock on its profile
    - protocol: unix
      bind: $CHAPERONE_HOME/run/link-*/*
      auth: file mode
      purpose: One sandbox's proxy and ports, or a confined client's agent socket, while it runs
    - protocol: tcp
      bind: "127.0.0.1:*"
      auth: none
      when: a terminal serves ports
      purpose: A port that the owner approved
    - protocol: tcp
      bind: "[::1]:*"
      auth: none
      when: a terminal serves ports
      purpose: The same port over IPv6
    - protocol: tcp
      bind: "127.0.0.1:*"
      auth: none
      when: chaperone demo runs
      purpose: The demo's embedded sites
    - protocol: unix
      bind: /tmp/chaperone-browser-*/run/relay.sock
      auth: file mode and secret
      when: doctor runs
      purpose: Its trial of the browser
    - { protocol: tcp, bind: "127.0.0.1:*", auth: none, when: commands run on macOS, purpose: A command's proxy }
    - {
        protocol: unix,
        bind: /tmp/chaperone-trial-*/socket,
        auth: file mode,
        when: on macOS,
        purpose: The sandbox's self-test,
      }
  egress:
    - { target: Providers that the owner added, purpose: DevTools to a remote browser; over TLS unless on loopback }
    - { target: Listed sites, purpose: The pages that agents open }
    - target: Any site that such a page embeds
      purpose: Subresources unless the site is denied or the network is strict
    - {
        target: Listed sites and the hosts approved for a command,
        purpose: "Commands with network, through the host's proxy",
      }
    - {
        target: A confined client's model and the hosts given to it,
        purpose: "`chaperone run`, through the same proxy",
      }
    - { target: The owner's proxy, purpose: "The browser's traffic and that of commands, where one is set" }
    - target: The X server's socket in /tmp/.X11-unix, for a browser with windows
      purpose: >-
        Keeps agents' windows from taking the keyboard. The host reads which windows there are and which is active, sets
        hints on the browser's, and reactivates the one that lost the keyboard. With RECORD it follows the browser's
        messages to and from other programs, never keys or the pointer.
    - { target: The server named to `site trust`, purpose: Fetches its certificate }
  # The owner can list an http:// site. Chaperone itself sends nothing anywhere.
  plaintext_non_loopback_allowed: true

filesystem:
  reads:
    - { path: $CHAPERONE_HOME, purpose: Its own state }
    - {
        path: "The system's certificates, and those in $NODE_EXTRA_CA_CERTS and the like",
        purpose: Checks a secret's host,
      }
    - { path: $WORKSPACE, purpose: File tools and commands }
    - { path: The system's programs and the toolchains on PATH, purpose: Mounted read-only in the sandbox }
    - {
        path: ~/.npmrc and git's global config,
        purpose: "The registry's address, and the settings that run no program",
      }
    - { path: "The process table, launch items, keyring files and browsers' manifest folders", purpose: prove-clean }
    - { path: $XAUTHORITY or ~/.Xauthority, purpose: The cookie for the X server }
    - { path: $CLIENT_CONFIG, purpose: "`setup --client`, purge and prove-clean" }
    - path: pki/nssdb/cert9.db, dconf/user and kioslaverc in the owner's home
      purpose: Copied to the browser's HOME, for the certificates that the owner trusts and the desktop's proxy
  writes:
    - { path: The repository of a workspace that is a git worktree, purpose: Commands that may write to .git }
    - { path: $CHAPERONE_HOME, purpose: "Config, logs, checkpoints, recipes, sockets and browser profiles" }
    - { path: $WORKSPACE, purpose: File tools and commands where the owner allows writing }
    - {
        path: /tmp/chaperone-browser-*,
        purpose: "The browser's lock socket and scratch files, and the copy in which credential-surface counts cookies",
      }
    - { path: /tmp/chaperone-command-*, purpose: A command's HOME and scratch files on macOS }
    - { path: /tmp/chaperone-trial-*, purpose: The sandbox's self-test on macOS }
    - { path: $TMPDIR/chaperone-demo-*, purpose: The demo's data home while it runs }
    - { path: $BROWSER_DATA/NativeMessagingHosts/dev.chaperone.host.json, purpose: Only by `chaperone install-host` }
    - { path: $CLIENT_CONFIG, purpose: "Chaperone's entry in a client's config, by `setup --client` and purge" }
    - { path: $NAMED_FILE, purpose: The archive that `chaperone debug-bundle` is asked for }

browser_surfaces:
  - type: extension
    enabled: true
    auth: Native messaging, with a secret that is new at each launch
    permissions:
      alarms: Reconnects to the host after the worker was stopped
      debugger: Sends real input and takes screenshots
      declarativeNetRequest: Blocks WebSockets of denied and reviewed sites
      nativeMessaging: Talks to the host
      notifications: Says that a request waits, without taking the keyboard
      sidePanel: Shows agents, requests, history and access beside the page
      storage: Keeps a copy of the audit log's head
      privacy: Turns off WebRTC over UDP while the network is strict
      proxy: Sends unlisted sites to a dead end while the network is strict
      tabs: Reads the address of each tab
      webNavigation: Follows frames and new windows
      webRequest: Learns which WebSockets the strict network stopped
    host_permissions:
      ws://*/*: Names a blocked WebSocket
      wss://*/*: Names a blocked WebSocket
      http://*/*: Reads pages; the host decides which
      https://*/*: Reads pages; the host decides which
    content_scripts:
      - { world: ISOLATED, matches: ["http://*/*", "https://*/*"], purpose: Builds snapshots and finds elements }
      - { world: MAIN, matches: ["http://*/*", "https://*/*"], purpose: Notes listeners and the work that input starts }
    # Any other key, such as externally_connectable or web_accessible_resources, is undeclared authority.
    other_manifest_keys:
      [manifest_version, name, description, version, key, minimum_chrome_version, background, action, icons, side_panel]
  - { type: devtools_pipe, enabled: true, auth: Only the host holds the pipe }
  - { type: devtools_port, enabled: false }

credentials:
  expected_secrets:
    - The keys of remote providers, in their stored addresses or in variables that the owner names
    - Cookies and site storage of the logins that the owner makes in a dedicated profile
    - Sealed secrets that the owner adds, which are passwords, tokens and seeds of one-time codes
    - The key of the proxy's certificate authority (CA), made for each run of the host and held in memory
    - A secret for the relay, made for each launch and held in memory
    - Fingerprints of the text that agents were given, from which a short value could be guessed
  secret_locations:
    - { type: folder, path_or_ref: $CHAPERONE_HOME/providers, purpose: The addresses of remote providers }
    - { type: folder, path_or_ref: $CHAPERONE_HOME/secrets, purpose: "Sealed secrets, or the commands that print them" }
    - { type: folder, path_or_ref: $CHAPERONE_HOME/provenance, purpose: The fingerprints }
    - { type: folder, path_or_ref: $CHAPERONE_HOME/checkpoints, purpose: Copies of workspace files for undo }
    - { type: folder, path_or_ref: $CHAPERONE_HOME/profile, purpose: The default profile's logins }
    - { type: folder, path_or_ref: $CHAPERONE_HOME/profiles, purpose: The logins of named profiles }
    - { type: folder, path_or_ref: $CHAPERONE_HOME/clients, purpose: The logins and history of confined clients }
  inherits_ssh_agent: false
  redaction_required: true

policy:
  filesystem: No path is reachable outside the owner's workspaces, and never the data home.
  network: A page opens only on a listed site or with approval, and only over http(s).
  execution: Commands run in a sandbox without network, in workspaces that allow a terminal. More needs approval.
  approval: Only the popup, the panel or the owner's console can answer. An approval fits one exact request, once, and expires.
  workspace_scope: None until the owner runs `chaperone workspace add`.
  # Each tool, with the kinds of effect that the gate lets it have.
  tools:
    status: []
    approval_wait: []
    permit_request: [permit]

    terminal_exec: [command]
    terminal_open: [command, serve]
    terminal_write: [command]
    terminal_read: []
    terminal_interrupt: []
    terminal_close: []
    terminal_list: []

    browser_navigate: [navigate]
    browser_navigate_back: [navigate]
    browser_tabs: [navigate]
    browser_ask_owner: []

    browser_snapshot: [read]
    browser_find: [read]
    browser_read: [read]
    browser_wait_for: [read]
    browser_take_screenshot: [read]
    browser_file_upload: [upload, fileRead, input]
    browser_downloads: [fileWrite]
    browser_batch: []
    recipe_save: [recipe]
    recipe_run: []

    browser_click: [input, navigate, read]
    browser_type: [input, sealed]
    browser_fill_form: [input, sealed]
    browser_select_option: [input]
    browser_press_key: [input, paste]
    browser_hover: [input]
    browser_scroll: [read]
    browser_drag: [input]
    browser_handle_dialog: [input, read]

    fs_read: [fileRead, fileList]
    fs_list: [fileList]
    fs_search: [fileList, fileRead]
    fs_stat: [fileList]
    fs_write: [fileWrite, fileRead, fileList]
    fs_edit: [fileWrite, fileRead, fileList]
    fs_move: [fileDelete, fileWrite, fileRead, fileList]
    fs_delete: [fileDelete, fileList]

    # Only with `--tools devtools`.
    browser_console_messages: [read]
    browser_network_requests: [read]
    browser_network_request: [read]
    browser_har_save: [read, fileWrite]
    browser_trace: [read, navigate, fileWrite]
    browser_heap_snapshot: [read, fileWrite, sealed]
    browser_pdf_save: [read, fileWrite, sealed]
    browser_accessibility_audit: [read]
    browser_emulate: [userAgent]
    browser_resize: []
    browser_evaluate: [script, sealed]
    browser_mouse_click_xy: [pointer]
    browser_mouse_move_xy: [pointer]
    browser_mouse_drag_xy: [pointer]
    browser_cdp: [cdp, sealed]
    browser_cookies: [read, stored]
    browser_storage: [read, stored]
    browser_storage_set: [store]

# It has no telemetry and never looks for an update.
update_channels: []

purge:
  commands: [chaperone purge --confirm, npm uninstall --global browser-chaperone]
  removes: [processes, host manifests, client entries, temporary files, data home]

prove_clean:
  checks:
    - processes
    - launch items
    - listeners
    - host manifests
    - credential stores
    - profiles
    - caches
    - logs
    - application support
    - data home

known_risks:
  - A file that other programs run stays in place from its creation by a command until the next check, a fraction of a
    second in most workspaces. It stays for good if the host is killed in that time.
  - Installed packages (node_modules, site-packages) are not searched for secrets or for files that other programs run.
  - A command can change any other code in a writable workspace, which the owner may later run outside the sandbox.
  - The site and the host that a sealed secret is bound to get its value, and can give it back in a form that is not known.
  - An echo of a sealed secret that is cut short in a dialog, or in the browser's preview of a logged object, shows a part of it.
  - Sealed secrets are protected by file modes alone, and an agent can test guesses at one by what gets redacted.
  - A secret that was committed can be read from git's history by any command.
  - A secret file that the owner adds, or saves by renaming, can be read by a running command for some milliseconds, and an
    editor's temporary file for as long as it exists. Only values that look secret are then redacted, and only as text.
    A new one stays visible to a sandbox that was writing files.
  - A protected file that the owner saves by renaming can be written by a command that waits for that moment. It is held
    unless the command was idle before and its write escapes the kernel's counts, as one through a mapping does.
  - While a command with git is awake, the owner's own new content in a protected file is held, and its commit taken back.
  - A command that plants, commits and pushes a protected file in one go is asked about before that file exists. Its
    connection is refused if the refs that it names then hold the file. Without a sealed secret, a push by a commit's id,
    from a script or from a repository outside the workspace gets through, and the owner's own pull brings the file in.
  - A command with network or secrets whose text names /tmp shares all of it, and a program that looks there by itself can
    run what other commands left. Its HOME and TMPDIR stay its own. Any command can run what another left in the workspace.
  - A command with git can forge objects in .git, or the remote-tracking refs by which a push is previewed. Neither is detected.
  - A commit with a planted file stays until its git has ended, for at most a minute, and for good if the host is killed then.
  - Command rules read the text of a command, not the scripts that it starts. The sandbox is the boundary.
  - A command with network can send anything to the hosts it may reach, and so can a page that a terminal serves.
  - Secret files are known by name, and tokens by shape. An agent that may read a file can get past redaction on purpose.
  - Undo does not cover ignored, secret or very large files that a command changed, nor effects on sites.
  - A file that a command moves out of the workspace is lost. Only an mv whose text shows this asks first.
  - Without the strict network, page script can reach other sites by WebRTC, a worker's socket or a window that it opens.
  - Another unsandboxed process of the same user, such as a client outside `chaperone run`, can change the data home and its seal.
  - Under `chaperone run`, provenance and command rules do not see the client's own tools, and its shell can read its login
    and any key that is not sealed. What it writes to its HOME, such as a hook, runs in its later confined runs in any workspace.
  - A confined client's output reaches the owner's terminal unfiltered, so it can use what that offers, such as the clipboard.
  - With bubblewrap before 0.12.0, a command that swaps in a symlink while another starts can have an empty file or folder
    made outside the sandbox (CVE-2026-87766). `doctor` warns.
  - An agent that has a shell of its own can shed a task permit by connecting again, except under `chaperone run`.
  - The macOS sandbox has never been run by us. A process there can outlive its command or a killed host, still confined.
  - A browser exploit is outside the boundary. As root, the browser runs without its own sandbox.
  - A GET that changes state is not held, at any level, unless it carries a password or a token, or names what it does.
  - Level work knows access and deletion by common words, and lets any other change through, such as overwritten text.
  - A request rule covers any text in its fields. An allowed action covers the ordinary requests that follow it.
  - A notebook or web terminal is an unsandboxed shell at any level that lets it connect.
  - >-
    WebSocket and WebRTC messages cannot be held. A review site's new WebSocket is asked about, but not one that was
    already open, nor one from a page on a private address to another site. WebRTC is stopped only by the strict network.
  - Without the strict network, a shared or service worker can open a WebSocket to a review site or a denied one.
  - A review page that stores the agent's input is not held if it sends it after the agent has left, or from the owner's tab.
  - Provenance misses paraphrase, ciphers, pictures, short values and the first pieces of a split text. Its strict setting asks instead.
  - Provenance forgets the oldest text beyond its size limit, and everything after a week without use.
  - Buttons that pay or delete are known by their wording. A page can also encrypt a password before it sends it.
  - A page can send what it shows, and what is typed into it, to any site that the network setting lets it reach.
  - With * listed, the strict network keeps out only HTTP requests to private addresses, and DNS rebinding is not stopped.
  - A remote browser has no fence for sockets, and may send a held request if its connection is lost.
  - On macOS, under Wayland or with a window manager such as i3, a tab or dialog that an agent's page opens can take the
    keyboard until it is given back, and keys typed in that moment reach the page. On X11 only a new window can, which a
    form or script opens while an agent holds Shift, or a page by getting round the wrapped window.open.
  - Keys typed in another window of the browser are dropped for the moment in which an agent's page asks whether to leave.
  - An agent acts with the owner's logins on every site listed at level act.
  - The audit log's chain has no key. Someone who rewrites it and both copies of its head is not noticed.
  - The profile's cookies are protected by file modes alone, since the system keyring is not used.

compensating_controls:
  - Every call passes one gate, and is written to a hash-chained audit log.
  - The browser has its own profile and a listed environment, and is driven over a pipe with no debugging port.
  - The config is sealed, and a change made outside Chaperone stops all calls until the owner accepts it.
  - Text from pages, files and commands is labelled as untrusted, and known kinds of secret are redacted.
