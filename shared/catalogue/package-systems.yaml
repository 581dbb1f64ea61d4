# The package managers of operating systems. Removing a package changes the machine for every project on it.

apt apt-get aptitude dnf yum microdnf zypper apk port snap flatpak pkg choco winget scoop:
  options: {-o -t: text}
  dry_run: -s --simulate --dry-run
  commands:
    install add in reinstall update refresh download: {operands: package, does: install}
    upgrade dist-upgrade full-upgrade remove purge autoremove auto-remove autopurge erase del rm uninstall: {does: operate}
  examples:
    apt-get install -y jq: install
    apt purge postgresql: operate
pacman yay paru:
  cases: [{if: -S|--sync|-U, does: install}, {if: -R|--remove, does: operate}]
  examples:
    pacman -Rns x: operate
dpkg rpm:
  cases: [{if: -i|--install|-U|-r|--remove|-P|--purge|-e|--erase, unless: -q, does: operate}]
  examples:
    dpkg -l: ""
    dpkg -P x: operate
add-apt-repository apt-key update-alternatives update-ca-certificates:
  cases: [{unless: ["--list|--display|--query", list], does: persist}]
  examples:
    add-apt-repository ppa:a/b: persist
brew:
  commands:
    install reinstall upgrade update fetch bundle: {operands: package, does: install}
    tap: {cases: [{if: 2=*, does: run-download}, {if: "*", does: install}]}
    uninstall remove rm: {operands: name, does: operate, asked_by: [uninstall, remove]}
  examples:
    brew install jq: install
    brew services list: ""
    brew uninstall jq: operate jq
nix:
  options: {--extra-experimental-features --experimental-features: text}
  commands:
    develop shell: {options: {-c --command: command}, operands: package}
    run: {operands: [package, text...], does: install}
    build: {operands: package}
    flake: {commands: {update lock: {does: install}}}
    profile: {commands: {install add upgrade: {operands: package, does: install}, remove wipe-history: {does: operate}}}
    copy: {options: {--to: name}, cases: [{if: --to, does: publish}]}
  examples:
    nix shell nixpkgs#cargo --command cargo publish: publish
    nix build .#app: ""
nix-shell:
  options: {--run --command: shell}
  examples:
    nix-shell -p git --run 'git push': publish
nixos-rebuild darwin-rebuild home-manager:
  commands: {switch boot test: {does: operate}}
  examples:
    nixos-rebuild switch: operate
nix-collect-garbage:
  cases: [{if: -d|--delete-old|--delete-older-than, does: operate}]
  examples:
    nix-collect-garbage -d: operate
cachix:
  commands: {push: {does: publish}}
  examples:
    cachix push a: publish
devbox devenv flox pkgx:
  commands:
    run shell: {operands: command}
    activate: {operands: after-dashes}
    add install update: {does: install}
  examples:
    devbox run git push: publish
