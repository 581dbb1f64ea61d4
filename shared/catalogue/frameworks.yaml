# The commands of web frameworks, and the runtimes that start them.

rails rake:
  options: {-e --environment -p --port -b --binding -f --rakefile: text, -C --directory: chdir}
  dry_run: -T --tasks -n --dry-run
  verbs: true
  commands:
    # `destroy` undoes a generator.
    generate g destroy d new server s test t test:* spec routes: {}
    assets:* tmp:* log:* db:test:* clean clobber: {}
    db:drop db:reset:
      # A test database is made anew for each run.
      cases:
        - {unless: $RAILS_ENV=test, does: drop-data, asked_by: [reset the database, reset the db, drop the database]}
        - {if: [$RAILS_ENV=test $DATABASE_URL, $RAILS_ENV=test *_ENV?*|DATABASE_URL?*], does: drop-data}
    runner r: {operands: [code], stdin: code, cases: [{if: "*delete_all*|*destroy_all*|*truncate*", does: drop-data}]}
    console c: {stdin: code}
    dbconsole db: {stdin: sql}
    credentials:show credentials:fetch secrets:show: {does: reveal}
    release: {does: publish, asked_by: [release, publish]}
  cases:
    - if:
        - db:drop*|db:reset*|db:purge*|db:truncate_all
        - db:seed:replant|db:migrate:reset|db:schema:load*|db:structure:load
      does: drop-data
    - if: db:rollback*|db:migrate:down*|db:migrate:redo*|VERSION?0
      does: drop-data
      asked_by: [roll back the migration, rollback the migration]
    - {if: [RAILS_ENV?prod* db:*, $RAILS_ENV=prod* db:*, $DATABASE_URL=*prod* db:*], unless: db:*status|db:version, does: operate}
  examples:
    rails db:create db:migrate: ""
    rails destroy model Cart: ""
    RAILS_ENV=test rails db:reset: ""
    RAILS_ENV=test rails db:reset RAILS_ENV=production: drop-data
    RAILS_ENV=production rails db:migrate: operate
    rake db:create db:schema:load: drop-data
    rails runner 'Order.delete_all': drop-data
    rails credentials:show: reveal
    rake release: publish
manage.py django-admin django-admin.py django:
  options: {--settings --pythonpath --database: text}
  verbs: true
  commands:
    flush reset_db reset_schema: {does: drop-data, asked_by: [reset the database, flush the database]}
    migrate:
      cases:
        - {if: 2=zero, unless: --plan|--fake, does: drop-data}
        - {if: [--settings=*prod*, $DJANGO_SETTINGS_MODULE|$DATABASE_URL=*prod*], unless: --plan|--check, does: operate}
    shell shell_plus:
      options: {-c --command: code}
      stdin: code
      cases: [{if: "-c|--command=*.delete()*", does: drop-data}]
    dbshell: {options: {-c -e: sql}, stdin: sql}
    dumpdata: {options: {-o --output: write}}
    diffsettings print_settings: {does: reveal}
    test check makemigrations showmigrations sqlmigrate sqlflush startapp collectstatic clearsessions: {}
  examples:
    django-admin migrate: ""
    django-admin migrate shop zero: drop-data
    django-admin flush --noinput: drop-data
    django-admin sqlflush: ""
flask:
  options: {-A --app: text, -e --env-file: use}
  verbs: true
  commands:
    db: {commands: {downgrade: {does: drop-data, dry_run: --sql}}}
    shell: {stdin: code}
  examples:
    flask --app shop db upgrade: ""
    flask db downgrade base: drop-data
php php5* php7* php8*:
  options: {-r -B -R -E: code, -f -F: code-file, -d -c -S -t: text}
  operands: [code-file, text...]
  stdin: code
  cases: [{if: -l, operands: read...}]
  examples:
    php -v: ""
    php -l src/Cart.php: read src/Cart.php
    php artisan db:wipe: run artisan, drop-data
artisan:
  options: {--env --database: text}
  dry_run: --pretend
  verbs: true
  commands:
    migrate:fresh migrate:refresh migrate:reset db:wipe:
      does: drop-data
      asked_by: [reset the database, reset the db]
    migrate:rollback: {does: drop-data, asked_by: [roll back the migration, rollback the migration]}
    migrate db:seed: {cases: [{if: [--env=prod*, $APP_ENV=prod*], does: operate}]}
    queue:clear queue:flush horizon:clear model:prune: {does: drop-data}
    tinker:
      options: {--execute: code}
      stdin: code
      cases: [{if: "--execute=*truncate(*|*delete(*|*::drop*", does: drop-data}]
    db: {stdin: sql}
    env:decrypt config:show: {does: reveal}
    make:* *:clear *:publish *:list test serve: {}
  examples:
    artisan migrate: ""
    artisan migrate:refresh --seed: drop-data
    artisan vendor:publish: ""
    artisan cache:clear: ""
sail ddev lando:
  commands:
    down: {cases: [{if: -v|--volumes, does: drop-data}]}
    delete destroy import-db db-import: {does: drop-data}
    share: {does: expose}
    exec: {operands: remote-command}
  cases: [{if: 1=artisan|php|composer|npm|npx|yarn|pnpm|mysql|psql|drush|wp, operands: remote-command}]
  examples:
    sail up -d: ""
    sail artisan migrate:fresh: drop-data
    ddev delete -Oy: drop-data
console symfony:
  options: {-e --env: text}
  dry_run: --dry-run --dump-sql
  cases:
    - if: doctrine:database:drop|doctrine:schema:drop|d:d:d|d:s:d
      does: drop-data
      asked_by: [reset the database, drop the database]
    - {if: doctrine:fixtures:load|d:f:l, unless: --append, does: drop-data}
    - {if: [doctrine:migrations:* first|prev|0, doctrine:migrations:execute --down], does: drop-data}
    - {if: dbal:run-sql|doctrine:query:sql, operands: [text, sql...]}
    - {if: [secrets:list --reveal, secrets:reveal, debug:dotenv], does: reveal}
    - {if: "1=cloud:*:delete|cloud:*:deactivate", does: destroy}
    - {if: 1=deploy|cloud:deploy|cloud:push|cloud:environment:push, does: publish, asked_by: [deploy]}
  examples:
    console cache:clear: ""
    symfony cloud:project:delete: destroy
    console doctrine:database:drop --force: drop-data
    symfony console doctrine:fixtures:load -n: drop-data
ace spark yii cake:
  cases:
    - if: migration:fresh|migration:refresh|migration:reset|migration:rollback|db:wipe|db:truncate
      does: drop-data
    - {if: [migrate:refresh|migrate:rollback|migrate/fresh|migrate/down|migrate/redo, 2=rollback], does: drop-data}
  examples:
    ace migration:run: ""
    ace migration:fresh: drop-data
    yii migrate/fresh: drop-data
wp:
  dry_run: --dry-run
  commands:
    db: {commands: {drop reset clean import: {does: drop-data}, query: {operands: [sql], stdin: sql}}}
    site: {commands: {empty delete: {does: drop-data}}}
    post user comment term option menu widget role network: {commands: {"**": {commands: {list get: {}, delete: {does: drop-data}}}}}
    config: {commands: {get list: {does: reveal}}}
    eval: {operands: [code]}
  examples:
    wp plugin list: ""
    wp db reset --yes: drop-data
drush:
  commands:
    sql:drop sql-drop sql:create sql-create sql:sync sql-sync site:install site-install si: {does: drop-data}
    sql:query sql-query sqlq: {operands: [sql]}
  examples:
    drush cr: ""
    drush sql:drop -y: drop-data
mix:
  commands:
    deps.get deps.update local.hex local.rebar: {does: install}
    archive.install escript.install: {operands: package..., does: install}
    hex.publish hex.retire: {does: publish, dry_run: --dry-run, asked_by: [publish, release]}
    run eval: {options: {-e --eval: code}}
    test: {}
  cases:
    - if: ecto.drop*|ecto.reset*|ash.reset*|ash.tear_down*
      does: drop-data
      asked_by: [reset the database, reset the db]
    - {if: ecto.rollback*|ash.rollback*, does: drop-data, asked_by: [roll back the migration, rollback the migration]}
    - {if: $MIX_ENV=prod ecto.migrate|ash.migrate, does: operate}
  examples:
    mix ecto.migrate: ""
    mix release: ""
    mix do ecto.drop + ecto.create: drop-data
    mix hex.publish: publish
dotnet:
  options: {-p --project --startup-project -c --configuration --context -f --framework: text}
  commands:
    restore add: {does: install}
    package tool workload: {commands: {add install update restore: {does: install}}}
    # `publish` only builds a folder.
    publish build pack: {options: {-o --output: write}}
    nuget:
      options: {-s --source: name, -k --api-key: text}
      commands: {push: {does: publish, asked_by: [publish, release]}, delete: {does: destroy}}
    user-secrets: {commands: {list: {does: reveal}}}
    ef:
      commands:
        database:
          commands:
            drop: {does: drop-data, dry_run: --dry-run, asked_by: [drop the database, reset the database]}
            update: {cases: [{if: 1=0, does: drop-data}]}
  examples:
    dotnet publish -c Release: ""
    dotnet restore: install
    dotnet ef database drop --force: drop-data
    dotnet ef database update 0: drop-data
    dotnet nuget push shop.nupkg: publish
