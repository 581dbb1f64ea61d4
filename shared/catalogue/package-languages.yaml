# The package managers and build tools of Rust, Go, Ruby, PHP, Java, Swift and other languages.

cargo cross:
  help: -h --help
  options: {-C: chdir, -p --package --manifest-path -F --features --target -j --jobs --config -Z --token: text}
  commands:
    install binstall add:
      options: {--git: package, --path --version --branch --tag --rev: text, --root: write}
      does: install
    update fetch search info vendor: {does: install}
    uninstall: {cases: [{if: "remit|remit-gate", does: [control remit]}]}
    publish: {options: {--registry --index: name}, does: publish, dry_run: -n --dry-run, asked_by: [publish]}
    yank: {does: publish}
    owner: {cases: [{if: -a|--add|-r|--remove, does: publish}]}
    login logout: {does: [write ~/.cargo/credentials.toml]}
    release smart-release: {cases: [{if: -x|--execute, does: publish, asked_by: [release, publish]}]}
    workspaces ws: {commands: {publish: {does: publish, dry_run: --dry-run}}}
    watch: {options: {-s --shell: shell}}
    make xtask: {verbs: true}
    sqlx: {commands: {database db: {commands: {drop reset: {does: drop-data}}}, migrate: {commands: {revert: {does: drop-data}}}}}
    # A toolchain, as in `cargo +nightly publish`.
    +*:
      commands:
        publish: {does: publish, dry_run: -n --dry-run, asked_by: [publish]}
        yank: {does: publish}
        install: {options: {--git: package}, does: install}
  examples:
    cargo test destroy: ""
    cargo clean: ""
    cargo publish --dry-run: ""
    cargo +nightly publish: publish
    cargo install --git https://a.example/b: install, run-download a.example, contact a.example
    cargo uninstall remit-gate: control remit
rustup:
  commands:
    run: {operands: [text, command]}
    update install: {does: install}
    toolchain component target: {commands: {add install: {does: install}}}
    self: {commands: {uninstall: {does: [delete ~/.rustup]}}}
  examples:
    rustup run stable cargo publish: publish
go:
  style: words
  options: {-C: chdir, -o -coverprofile: write, -run -bench -tags -ldflags -gcflags -timeout -count -exec: text, -toolexec: shell}
  commands:
    get install: {does: install}
    mod: {commands: {download tidy vendor: {does: install}}}
    run: {cases: [{if: 1=*.go, operands: [code-file, text...]}, {if: 1=*@*, does: install}]}
    env: {cases: [{if: -w|-u, does: [write ~/.config/go/env]}]}
  examples:
    go test -run TestDrop ./...: ""
    go build -o /usr/bin/x .: write /usr/bin/x
    go mod tidy: install
goreleaser:
  does: publish
  dry_run: --snapshot --skip-publish
  asked_by: [release]
  help: -h --help -v --version
  commands: {build check init healthcheck completion jsonschema: {}}
  examples:
    goreleaser release --clean: publish
    goreleaser release --snapshot: ""
release-plz:
  commands: {release release-pr: {does: publish, dry_run: --dry-run, asked_by: [release]}}
  examples:
    release-plz release: publish
gem:
  options: {-v --version -k --key: text, -s --source: address, --host: name}
  commands:
    install i update fetch search: {operands: package, does: install}
    push: {does: publish, asked_by: [publish, push gem, release]}
    yank: {does: destroy}
    owner: {cases: [{if: -a|--add|-r|--remove, does: publish}]}
    exec: {operands: command, does: install}
  examples:
    gem push a.gem: publish
bundle bundler:
  cases: [{unless: ["*", -v|--version], does: install}]
  commands:
    exec e: {operands: command}
    install update add outdated: {options: {--git --github: package}, does: install}
  examples:
    bundle: install
    bundle exec git push: publish
composer composer.phar:
  options: {-d --working-dir: chdir}
  verbs: true
  commands:
    install i update u upgrade require r create-project outdated audit global: {operands: package, does: install}
    exec: {operands: command}
    remove rm show why validate dump-autoload dumpautoload clear-cache: {}
    config: {cases: [{if: "*oauth*|*token*|http-basic*|bearer*", unless: 2=*, does: reveal}]}
  examples:
    composer require a/b: install
mvn mvnw mvnd:
  options: {-f --file -s --settings -P -pl --projects -T -D: text}
  cases:
    - {if: "deploy|deploy:*|*:deploy|site-deploy|release:perform|release:prepare|jib:build|*:push|*:publish", does: publish, asked_by: [deploy, publish, release]}
    - {if: "flyway:clean|flyway:undo|liquibase:dropAll|liquibase:rollback", does: drop-data}
  examples:
    mvn -q clean install: ""
    mvn clean deploy: publish
    mvn flyway:clean: drop-data
gradle gradlew:
  options: {-p --project-dir: chdir, -x --exclude-task --tests -P -D --args: text}
  dry_run: -m --dry-run
  cases:
    - if: "publish*|*:publish*|upload*|*:upload*|deploy*|*:deploy*|release|jib|*:jib|closeAndRelease*|appDistributionUpload*"
      unless: "*ToMavenLocal"
      does: publish
      asked_by: [publish, release, deploy]
    - {if: "*flywayClean|*flywayUndo|dropAll|*:dropAll|*liquibaseDropAll", does: drop-data}
  examples:
    gradle test --tests '*Deploy*': ""
    gradle assembleRelease publishToMavenLocal: ""
    gradle :lib:publish: publish
sbt mill lein ant:
  cases: [{if: "publish|publishSigned|*.publish|*/publish|+publish*|deploy|release|ci-release|sonatype*Release", does: publish, asked_by: [publish, release]}]
  examples:
    sbt publishLocal: ""
    sbt publish: publish
swift:
  commands:
    package: {commands: {resolve update: {does: install}}}
    package-registry: {commands: {publish: {does: publish, dry_run: --dry-run}}}
  examples:
    swift package reset: ""
    swift package-registry publish a.b 1.0.0: publish
pod:
  commands:
    install update outdated: {does: install}
    trunk repo: {commands: {push deprecate: {does: publish}, delete: {does: destroy}}}
  examples:
    pod trunk push: publish
xcrun:
  options: {--sdk -sdk: text}
  operands: command
  commands:
    simctl: {}
    altool: {cases: [{if: --upload-app|--upload-package, does: publish}]}
    notarytool: {commands: {submit: {does: publish}}}
  examples:
    xcrun simctl list: ""
    xcrun altool --upload-app -f a.ipa: publish
dart flutter:
  commands:
    pub:
      commands:
        get add upgrade outdated global: {does: install}
        publish: {does: publish, dry_run: -n --dry-run, asked_by: [publish]}
  examples:
    dart pub publish: publish
nuget cabal stack rebar3 gleam luarocks opam conan vcpkg cpan cpanm:
  commands:
    install add update restore: {operands: package, does: install}
    exec: {operands: command}
    push upload publish: {does: publish, asked_by: [publish]}
    hex: {commands: {publish: {does: publish}}}
  examples:
    cabal upload a.tar.gz: publish
