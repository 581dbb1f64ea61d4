# Migration tools. Going forward is everyday work, unless the line names production or a database on another machine.
# A reset or a step back drops tables, and what they hold.

prisma:
  options: {--schema --config -n --name: text, --url: address}
  commands:
    migrate:
      commands:
        reset: {does: drop-data, asked_by: [reset the database, reset the db]}
        deploy dev resolve:
          cases:
            - if: ["$NODE_ENV=prod*", "$DATABASE_URL=*://*@*.*/*"]
              unless: $DATABASE_URL=*@localhost*|*@127.0.0.1*
              does: operate
              asked_by: [migrate, run migration]
        # The shadow database is emptied first.
        diff: {options: {--shadow-database-url: address}, cases: [{if: --shadow-database-url, unless: "--shadow-database-url=*shadow*", does: drop-data}]}
    db:
      commands:
        push seed:
          cases:
            - {if: --force-reset|--accept-data-loss, does: drop-data}
            - if: ["$NODE_ENV=prod*", "$DATABASE_URL=*://*@*.*/*"]
              unless: $DATABASE_URL=*@localhost*|*@127.0.0.1*
              does: operate
              asked_by: [migrate, run migration]
        execute: {options: {--file: sql-file}, stdin: sql}
        drop: {does: drop-data}
  examples:
    prisma migrate dev --name add_cart: ""
    prisma migrate reset: drop-data
    prisma migrate diff --shadow-database-url "$DATABASE_URL": drop-data
    prisma db push: ""
    DATABASE_URL=postgres://a@db.example/shop prisma migrate deploy: operate
    DATABASE_URL=postgres://a@127.0.0.1:5432/shop prisma migrate deploy: ""
    prisma db push --accept-data-loss: drop-data
drizzle-kit:
  commands:
    push push:* migrate:
      cases:
        - {if: --force, does: drop-data}
        - if: ["$NODE_ENV=prod*", "$DATABASE_URL=*://*@*.*/*"]
          unless: $DATABASE_URL=*@localhost*|*@127.0.0.1*
          does: operate
          asked_by: [migrate, run migration]
  examples:
    drizzle-kit drop: ""
    drizzle-kit push --force: drop-data
knex:
  options: {--knexfile --env --cwd --client: text, --connection: address}
  commands:
    migrate:latest migrate:up seed:run: {cases: [{if: [--env=prod*, $NODE_ENV=prod*, $DATABASE_URL=*prod*], does: operate}]}
    migrate:rollback migrate:down: {does: drop-data, asked_by: [roll back the migration, rollback the migration]}
  examples:
    knex migrate:latest: ""
    knex migrate:latest --env production: operate
    knex --env staging migrate:rollback --all: drop-data
sequelize sequelize-cli:
  options: {--env --config --name: text, --url: address}
  commands:
    db:migrate db:seed db:seed:all: {cases: [{if: [--env=prod*, $NODE_ENV=prod*, $DATABASE_URL=*prod*], does: operate}]}
    db:drop db:migrate:undo* db:seed:undo*: {does: drop-data}
  examples:
    sequelize-cli db:migrate: ""
    sequelize db:migrate:undo:all: drop-data
typeorm typeorm-ts-node-*:
  options: {-d --dataSource: text}
  commands:
    schema:drop schema:sync migration:revert: {does: drop-data}
    query: {operands: [sql]}
    migration:run: {cases: [{if: [$NODE_ENV=prod*, $DATABASE_URL=*prod*], does: operate}]}
  examples:
    typeorm -d src/data.ts schema:drop: drop-data
    typeorm migration:run: ""
mikro-orm mikro-orm-esm:
  commands:
    schema:drop schema:fresh: {cases: [{if: -r|--run, does: drop-data}]}
    migration:down migration:fresh: {does: drop-data}
  examples:
    mikro-orm schema:drop --dump: ""
    mikro-orm schema:fresh --run: drop-data
node-pg-migrate db-migrate migrate-mongo umzug kysely graphile-migrate:
  dry_run: --dry-run
  cases: [{if: down|redo|reset|db:drop|migrate:down|migrate:rollback|rollback, unless: 1=create, does: drop-data}]
  examples:
    node-pg-migrate up: ""
    db-migrate reset: drop-data
alembic:
  options: {-c --config -n --name -x -m --message: text}
  commands:
    downgrade: {does: drop-data, dry_run: --sql, asked_by: [downgrade the database, roll back the migration]}
    upgrade stamp: {dry_run: --sql, cases: [{if: $DATABASE_URL=*prod*, does: operate}]}
  examples:
    alembic revision --autogenerate -m 'drop carts': ""
    alembic downgrade base: drop-data
    alembic downgrade head:base --sql: ""
aerich yoyo pw_migrate:
  cases: [{if: 1=downgrade|rollback|reapply, does: drop-data}]
  examples:
    yoyo rollback --all: drop-data
    aerich upgrade: ""
flyway:
  style: words
  cases: [{if: clean|undo, does: drop-data}]
  examples:
    flyway info: ""
    flyway -cleanDisabled=false clean migrate: drop-data
liquibase:
  options: {--changelog-file --defaults-file --url --username --password: text, --sql: sql, --sql-file: sql-file}
  cases: [{if: drop-all|dropAll|rollback*|update-testing-rollback, unless: "*sql", does: drop-data}]
  examples:
    liquibase update: ""
    liquibase drop-all: drop-data
    liquibase rollback-count-sql 1: ""
diesel:
  options: {--database-url: address, --config-file --migration-dir: text}
  commands:
    database: {commands: {reset drop: {does: drop-data, asked_by: [reset the database, reset the db]}}}
    migration: {commands: {revert redo: {does: drop-data}}}
  examples:
    diesel migration run: ""
    diesel database reset: drop-data
sqlx cargo-sqlx:
  options: {-D --database-url: address, --source: text}
  commands:
    database db: {commands: {reset drop: {does: drop-data, asked_by: [reset the database, reset the db]}}}
    migrate mig: {commands: {revert: {does: drop-data, dry_run: --dry-run}}}
  examples:
    sqlx prepare: ""
    sqlx database drop -y: drop-data
sea-orm-cli sea:
  options: {-u --database-url: address, -d --migration-dir: text}
  commands: {migrate: {commands: {fresh refresh reset down: {does: drop-data}}}}
  examples:
    sea-orm-cli migrate fresh: drop-data
goose:
  style: words
  options: {-dir -table -env: text}
  cases: [{if: down|down-to|redo|reset, unless: create, does: drop-data}]
  examples:
    goose -dir db sqlite3 shop.db up: ""
    goose -dir db sqlite3 shop.db reset: drop-data
migrate sql-migrate:
  style: words
  options: {-database: address, -path -source -dir -ext -config -env: text}
  commands: {down drop redo: {does: drop-data, dry_run: -dryrun}}
  examples:
    migrate -path db up: ""
    migrate -path db -database postgres://db.example/shop drop -f: contact db.example, drop-data
dbmate:
  options: {-u --url: address, -e --env -d --migrations-dir -s --schema-file: text, --env-file: use}
  commands: {drop down rollback: {does: drop-data}}
  examples:
    dbmate up: ""
    dbmate drop: drop-data
sqitch:
  options: {-t --target: address}
  commands: {revert rebase checkout: {does: drop-data}}
  examples:
    sqitch deploy: ""
    sqitch revert -y: drop-data
atlas:
  # Both the schema tool and MongoDB's client have this name.
  options: {-u --url: address, --env --to --dev-url --dir -c --config -P --profile --projectId: text}
  dry_run: --dry-run
  commands:
    schema: {commands: {clean: {does: drop-data}, apply: {cases: [{if: --auto-approve, does: drop-data}]}}}
    migrate: {commands: {down: {does: drop-data}}}
    config auth: {}
    "**": {commands: {list describe: {}, delete rm: {does: destroy}, create update pause upgrade: {does: operate}}}
  examples:
    atlas migrate diff: ""
    atlas schema clean --env dev: drop-data
    atlas clusters delete shop: destroy
hasura:
  options: {--endpoint: url, --project --database-name --admin-secret: text}
  dry_run: --dry-run
  commands:
    migrate: {commands: {apply: {cases: [{if: --down|--goto, does: drop-data}]}, delete: {does: drop-data}}}
    metadata md: {commands: {clear: {does: drop-data}}}
  examples:
    hasura migrate status: ""
    hasura migrate apply --down all: drop-data
dotnet-ef:
  options: {-p --project -s --startup-project -c --context --connection: text}
  commands:
    database: {commands: {drop: {does: drop-data, dry_run: --dry-run}, update: {cases: [{if: 1=0, does: drop-data}]}}}
  examples:
    dotnet-ef database update: ""
    dotnet-ef database drop -f: drop-data
