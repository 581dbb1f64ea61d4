# Database clients and their tools. A query's own text says whether it drops data.

psql pgcli:
  options:
    -c --command: sql
    -f --file: sql-file
    -h --host: host
    -d --dbname: address
    -o --output -L --log-file: write
    -U --username -p --port -v --set --variable -P --pset -F --field-separator -R --record-separator -T: text
  operands: [address]
  stdin: sql
  examples:
    psql -d shop -c 'SELECT * FROM orders': ""
    psql -h db.example -U shop -c 'TRUNCATE orders': contact db.example, drop-data
    psql postgres://shop@db.example/shop -Atc 'select 1': contact db.example
    echo 'drop schema public cascade' | psql shop: drop-data
dropdb:
  options: {-h --host: host, -U --username -p --port --maintenance-db: text}
  operands: [name]
  does: drop-data
  asked_by: [drop the database, recreate the database]
  examples:
    dropdb --if-exists -U shop orders: drop-data orders
dropuser pg_dropcluster pg_resetwal:
  options: {-h --host: host, -U --username -p --port: text}
  does: drop-data
  dry_run: --dry-run
  examples:
    pg_dropcluster --stop 16 main: drop-data
createdb createuser pg_isready vacuumdb reindexdb clusterdb pgbench:
  options: {-h --host: host, -U --username -p --port -O --owner -T: text}
  examples:
    createdb -U shop shop_test: ""
    pg_isready -h db.example: contact db.example
pg_dump pg_dumpall pg_basebackup:
  options:
    -h --host: host
    -d --dbname: address
    -f --file -D --pgdata: write
    -U --username -p --port -F --format -t --table -n --schema -T -N -j -Z: text
  operands: [address]
  examples:
    pg_dump --clean -Fc -f shop.dump shop: write shop.dump
pg_restore:
  options: {-h --host: host, -d --dbname: address, -f --file: write, -U -p -F -t -n -j -L -N -I -P -S -T --username --port --format --table --schema --jobs --role --section: text}
  operands: [read]
  cases: [{if: -c|--clean -d|--dbname, does: drop-data, asked_by: [restore the database]}]
  examples:
    pg_restore --list shop.dump: read shop.dump
    pg_restore -c -d shop shop.dump: read shop.dump, drop-data
mysql mariadb mycli mysqlsh:
  options: {-e --execute --init-command: sql, -h --host: host, --tee: write, -u --user -p -P --port -D --database -S --socket: text}
  # A bare -p takes no value. It is read as taking the next word, which leaves the query of `-p -e QUERY` an operand.
  operands: sql
  stdin: sql
  examples:
    mysql -u root -phunter2 shop -e 'SHOW TABLES': ""
    mysql -u root -p -e 'DROP DATABASE shop': drop-data
mysqladmin mariadb-admin:
  options: {-h --host: host, -u --user -p -P --port -S --socket: text}
  cases: [{if: [drop, -p=drop], does: drop-data}, {if: shutdown|kill|password, does: operate}]
  examples:
    mysqladmin ping: ""
    mysqladmin -u root -f drop shop: drop-data
mysqldump mariadb-dump mysqlshow mysqlcheck:
  options: {-h --host: host, -r --result-file: write, -u --user -p -P --port -S --socket: text}
  examples:
    mysqldump --add-drop-table shop -r shop.sql: write shop.sql
sqlite3 sqlite litecli:
  style: words
  options: {-cmd -e: sql, -init: sql-file, -separator -newline -nullvalue -vfs: text}
  operands: [read, sql...]
  stdin: sql
  examples:
    sqlite3 -header shop.db .tables: read shop.db
    sqlite3 shop.db 'DROP TABLE orders': read shop.db, drop-data
sqlite-utils:
  commands:
    drop-table drop-view: {does: drop-data}
    query: {operands: [read, sql]}
    insert: {cases: [{if: --truncate, does: drop-data}]}
  operands: [read, sql]
  examples:
    sqlite-utils drop-table shop.db orders: drop-data
duckdb:
  style: words
  options: {-c -s -cmd: sql, -f -init: sql-file, -separator -newline -nullvalue: text}
  operands: [read, sql...]
  stdin: sql
  examples:
    duckdb -c 'select 1': ""
    duckdb sales.duckdb -c 'DROP TABLE orders': read sales.duckdb, drop-data
redis-cli valkey-cli keydb-cli iredis:
  options: {-h: host, -u: address, -p -a -n -s -r -i --user --pass --pattern: text, --rdb: write, --eval: sql-file}
  operands: sql...
  stdin: sql
  cases:
    - {if: 1=shutdown|replicaof|slaveof|failover, does: operate}
    - {if: 1=config|acl|cluster 2=set|rewrite|setuser|deluser|reset|forget, does: operate}
  examples:
    redis-cli -n 2 get cart: ""
    redis-cli -n 2 flushdb: drop-data
    redis-cli -h cache.example config set dir /tmp: contact cache.example, operate
mongosh mongo:
  options:
    --eval: sql
    -f --file: sql-file
    --host: host
    --port -u --username -p --password --authenticationDatabase: text
  operands: [address, sql-file...]
  stdin: sql
  examples:
    mongosh shop --eval 'db.orders.countDocuments()': ""
    mongosh mongodb://db.example/shop --eval 'db.dropDatabase()': contact db.example, drop-data
mongorestore mongoimport:
  options: {-h --host: host, --uri: address, --file: read, -d --db -c --collection -u -p --port: text}
  operands: [address]
  dry_run: --dryRun
  cases: [{if: [--drop, --mode=delete], does: drop-data}]
  examples:
    mongorestore --drop dump: drop-data
mongodump mongoexport mongostat mongotop:
  options: {-h --host: host, --uri: address, -o --out: write, -d --db -c --collection -u -p --port: text}
  operands: [address]
  examples:
    mongodump -d shop -o dump: write dump
clickhouse-client clickhouse-local clickhouse:
  options: {-q --query: sql, --queries-file: sql-file, -h --host: host, -d --database -u --user --password --port: text}
  stdin: sql
  examples:
    clickhouse client -q 'TRUNCATE TABLE events': drop-data
    clickhouse-client --query 'SELECT 1': ""
cqlsh ycqlsh:
  options: {-e --execute: sql, -f --file: sql-file, -u --username -p --password -k --keyspace: text}
  operands: [host]
  stdin: sql
  examples:
    cqlsh -e 'DROP KEYSPACE shop': drop-data
nodetool:
  options: {-h --host: host, -p --port -u -pw: text}
  style: words
  commands:
    clearsnapshot truncatehints: {does: drop-data}
    decommission removenode assassinate: {does: destroy}
    drain stopdaemon disable* move: {does: operate}
  examples:
    nodetool status: ""
    nodetool decommission: destroy
sqlcmd:
  options: {-Q -q --query: sql, -i --input-file: sql-file, -o: write, -S --server: host, -U -P -d: text}
  stdin: sql
  commands: {query: {operands: [sql]}, delete uninstall: {does: drop-data}}
  examples:
    sqlcmd -d shop -Q 'DROP TABLE orders': drop-data
sqlplus:
  style: words
  stdin: sql
  examples:
    echo 'TRUNCATE TABLE orders;' | sqlplus -S shop: drop-data
usql:
  options: {-c --command: sql, -f --file: sql-file, -o --out: write}
  operands: [address]
  stdin: sql
  examples:
    usql -c 'drop table orders' shop: drop-data
cockroach:
  options: {-e --execute: sql, -f --file: sql-file, --host: host, --url: address, -d --database -u --user: text}
  commands:
    sql: {stdin: sql}
    node: {commands: {decommission: {does: destroy}, drain: {does: operate}}}
  examples:
    cockroach sql --insecure -e 'DROP DATABASE shop': drop-data
trino presto spark-sql hive beeline:
  options: {-e --execute: sql, -f --file: sql-file, --server: url}
  stdin: sql
  examples:
    trino --execute 'DROP TABLE hive.shop.orders': drop-data
snowsql snow:
  options: {-q --query: sql, -f --filename: sql-file, -c --connection -a -u -d -s -w -r: text}
  stdin: sql
  commands: {"**": {commands: {drop remove teardown: {does: drop-data}, deploy: {does: publish}}}}
  examples:
    snowsql -q 'DROP SCHEMA sales': drop-data
    snow object drop table orders: drop-data
cypher-shell:
  options: {-a --address --uri: host, -f --file: sql-file, -u --username -p --password -d --database: text}
  operands: [sql]
  stdin: sql
  cases: [{if: "*detach?delete*", does: drop-data}]
  examples:
    cypher-shell 'MATCH (n) DETACH DELETE n': drop-data
    cypher-shell 'MATCH (n) RETURN count(n)': ""
neo4j-admin:
  cases: [{if: --overwrite-destination, does: drop-data}]
  examples:
    neo4j-admin database load --overwrite-destination=true shop: drop-data
influx influxdb3:
  style: words
  options: {-execute: sql, -host: host}
  commands: {"**": {commands: {list query: {}, delete: {does: drop-data}}}}
  examples:
    influx bucket delete -n metrics: drop-data
    influx bucket list: ""
etcdctl:
  options: {--endpoints: url, --cacert --cert --key --user: text}
  commands:
    del: {does: drop-data}
    put compaction: {does: operate}
    member user role: {commands: {remove delete: {does: destroy}, add update passwd grant-*: {does: operate}}}
  examples:
    etcdctl del --prefix /shop: drop-data
    etcdctl get /shop: ""
kafka-topics* kafka-consumer-groups* kafka-configs* kafka-acls*:
  options: {--bootstrap-server --zookeeper: host, --topic --group --command-config: text}
  cases:
    - {if: [--delete|--delete-offsets, --reset-offsets --execute], does: drop-data}
    - {if: --alter|--add|--remove, does: operate}
  examples:
    kafka-topics.sh --list: ""
    kafka-topics.sh --bootstrap-server kafka.example:9092 --delete --topic orders: contact kafka.example, drop-data
kafka-delete-records* kafka-streams-application-reset*:
  options: {--bootstrap-server: host}
  does: drop-data
  dry_run: --dry-run
  examples:
    kafka-delete-records.sh --offset-json-file cut.json: drop-data
rpk kaf kafkactl nats pulsar-admin:
  commands:
    context profile config container: {}
    "**":
      commands:
        list ls describe info get view consume: {}
        delete del rm rmm purge trim-prefix truncate clear-backlog: {does: drop-data}
  examples:
    rpk topic delete orders: drop-data
    nats stream purge ORDERS -f: drop-data
    rpk topic list: ""
rabbitmqctl rabbitmqadmin:
  options: {-n --node -p --vhost -V -u: text, -H --host: host}
  cases:
    - {if: reset|force_reset|purge*|delete*, does: drop-data}
    - {if: stop|stop_app|shutdown|set_*|add_user|change_password, does: operate}
  examples:
    rabbitmqctl list_queues: ""
    rabbitmqctl purge_queue orders: drop-data
celery:
  options: {-A --app -Q --queues: text, -b --broker: address}
  commands: {purge: {does: drop-data}}
  examples:
    celery -A shop purge -f: drop-data
    celery -A shop worker: ""
dbt:
  options: {-s --select -t --target --profiles-dir --project-dir: text}
  commands:
    deps: {does: install}
    run build seed: {cases: [{if: -f|--full-refresh, does: drop-data, asked_by: [full refresh]}]}
    run-operation: {verbs: true}
  examples:
    dbt compile: ""
    dbt run --full-refresh: drop-data
