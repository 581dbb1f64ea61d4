//! The types `sql` and `table`.

use remit_shared::policy::Policy;

use crate::Answer::{No, Unknown, Yes};
use crate::{NOWHERE, Probe, context, load};

const QUERIES: &[&str] = &[
    "SELECT 1",
    "\u{feff}select * from orders;\r\n",
    "  select 'drop table a; salaries' from orders -- salaries, it's\n/* ; DELETE FROM salaries */",
    "(SELECT 1) UNION ALL (SELECT 2) ORDER BY 1",
    "VALUES (1), (2)",
    "TABLE orders",
    "SELECT o.id, count(*) FILTER (WHERE o.total > 5), sum(l.price) OVER (PARTITION BY o.id) FROM orders o \
     LEFT JOIN order_lines l ON l.order_id = o.id WHERE o.name <> 'O''Brien' GROUP BY 1 HAVING max(total) > 1 LIMIT 5",
    "SELECT CASE WHEN total > 1 THEN 'é€' ELSE NULL END AS \"Größe\", CAST(total AS decimal(10, 2)) FROM orders",
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9) SELECT * FROM n",
    "WITH a AS (SELECT * FROM orders), b AS (SELECT * FROM a) SELECT * FROM b WHERE EXISTS (SELECT 1 FROM a)",
    "--latest first\nSELECT id --its number\nFROM orders",
    "SELECT o.from, o.Table, o.in FROM orders o WHERE o.from > 1.e3 AND id = 0x1f",
    "SELECT total %s FROM orders",
    // Python's drivers
    "SELECT %s, total FROM orders WHERE id=%s AND name LIKE %s AND a IN (%s, %s) LIMIT %s",
    "SELECT * FROM orders WHERE id = %(id)s AND total>%(least)s",
    // PostgreSQL
    "SELECT DISTINCT ON (id) total::numeric(10,2), date_trunc('month', at AT TIME ZONE 'UTC') FROM ONLY orders \
     WHERE at > now() - INTERVAL '7 days' AND name ILIKE $1 AND id = ANY($2::int[])",
    "SELECT data->>'a', data #>> '{a,b}' FROM orders WHERE data @> '{\"a\": 1}' AND data ? 'b'",
    "SELECT lower(data #>> '{a,b}') FROM orders",
    "SELECT tags[1], tags[2:3], ARRAY[[1, 2], [3, 4]] FROM orders WHERE status = ANY(ARRAY['new', 'paid'])",
    r"SELECT E'it\'s' FROM orders",
    r"SELECT $q$two words$q$ FROM orders WHERE name ~ '^\d+\.$'",
    "SELECT * FROM orders WHERE name = $$it's$$",
    r"SELECT replace(path, '\', '/') FROM orders WHERE name LIKE 'a\_%' ESCAPE '\'",
    "SELECT * FROM generate_series(1, 3) g, orders o, LATERAL unnest(o.tags) t, pg_catalog.jsonb_each(o.data)",
    "SELECT extract(year FROM at), percentile_cont(0.5) WITHIN GROUP (ORDER BY total), current_date FROM orders",
    "SELECT string_agg(name, ', ' ORDER BY name), substring(name FROM 2), trim(name) FROM orders GROUP BY ROLLUP (a)",
    "/* a /* nested */ note */ SELECT 1",
    // MySQL
    "SELECT `o`.`id`, DATE_FORMAT(`placed at`, '%Y-%m'), IF(a, 1, 0) FROM `orders` o USE INDEX (a) LIMIT 5, 10",
    r#"SELECT 'it\'s', "a \"b\"" FROM orders WHERE name = 'he\'s' AND status = "paid""#,
    "# what's new\nSELECT id # its number\nFROM orders WHERE at > DATE_SUB(NOW(), INTERVAL 7 DAY) AND id = ?",
    "SELECT /*+ MAX_EXECUTION_TIME(9) */ GROUP_CONCAT(name SEPARATOR ', '), total DIV 2, @@version FROM orders",
    "SELECT data->>'$.a' FROM orders WHERE MATCH (name) AGAINST ('lamp') AND name REGEXP '^a' AND a <=> @b",
    "SELECT 2fa_login # those in stock e.g. lamps.\nFROM orders",
    // SQLite
    "SELECT total-? FROM orders",
    "SELECT [order id], strftime('%Y', at) FROM [orders] WHERE name GLOB 'a*' AND id IN (:a, @b, $c, ?1) AND a == 1",
    "SELECT value FROM orders, json_each(orders.data) WHERE total IS NOT 5",
];

#[test]
fn ordinary_queries_pass() {
    Probe::new("sql", "[SELECT]").expect(Yes, NOWHERE, QUERIES);
    Probe::new("sql", "[insert, update, delete, drop, call]").expect(No, NOWHERE, QUERIES);
    Probe::new("sql", "{table: [salaries]}").expect(No, NOWHERE, QUERIES);
    Probe::new("sql", "{table: {not: [orders, order_lines]}}").expect(No, NOWHERE, QUERIES);
}

#[test]
fn a_statement_needs_each_of_its_kinds() {
    let cases = [
        ("INSERT INTO t (a) VALUES (1), (2) ON CONFLICT DO NOTHING RETURNING a", "insert"),
        ("INSERT INTO t SELECT * FROM u", "insert, select"),
        ("INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET a = excluded.a", "insert, update"),
        ("INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = VALUES(a)", "insert, update"),
        ("REPLACE INTO t VALUES (1)", "insert, delete"),
        ("INSERT OR REPLACE INTO t VALUES (1)", "insert, delete"),
        ("UPDATE OR REPLACE t SET a = 1", "update, delete"),
        ("INSERT INTO t VALUES (nextval('s'))", "insert, call nextval"),
        ("WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone", "select, delete"),
        ("WITH a AS (UPDATE t SET a = 1 RETURNING id) DELETE FROM u", "update, delete"),
        ("MERGE INTO t USING u ON t.a = u.a WHEN MATCHED THEN DELETE", "merge, delete"),
        ("SELECT * INTO copied FROM t", "select, create"),
        ("SELECT * FROM (SELECT * FROM t FOR UPDATE) a", "select, lock"),
        ("EXPLAIN ANALYZE DELETE FROM t", "explain, delete"),
        ("EXPLAIN (ANALYZE, BUFFERS) SELECT 1", "explain, select"),
        ("EXPLAIN QUERY PLAN SELECT 1", "explain, select"),
        ("COPY t TO STDOUT", "copy, select"),
        ("COPY (DELETE FROM t RETURNING a) TO STDOUT", "copy, delete"),
        ("BEGIN; UPDATE t SET a = 1; COMMIT;", "begin, update, commit"),
        ("ALTER TABLE t DROP COLUMN a", "alter, drop"),
        ("CREATE TABLE t (id serial PRIMARY KEY, at timestamptz DEFAULT now())", "create"),
        ("TRUNCATE t", "truncate"),
        ("SHOW TABLES; DESCRIBE t; SHOW CREATE TABLE t; SHOW INDEX FROM t", "show"),
        ("PRAGMA table_info(t)", "pragma"),
        ("CALL tidy(1)", "call"),
        ("SELECT pg_terminate_backend(1)", "select, call"),
        ("SELECT (1).pg_terminate_backend", "select, call"),
        ("SELECT 0 # p.pg_terminate_backend::int FROM generate_series(1, 9) p", "select, call"),
        ("SELECT 0 # p.pg_terminate_backend::int\nFROM generate_series(1, 9) p", "select, call"),
        ("SELECT 0 # p.\npg_terminate_backend FROM generate_series(1, 9) p", "select, call"),
        ("INSERT LOW_PRIORITY IGNORE INTO t VALUES (%s, %s)", "insert"),
        ("UPDATE IGNORE t SET a = 1", "update"),
        ("DELETE QUICK IGNORE FROM t", "delete"),
        ("SELECT ST_Area(shape) FROM t", "select, call st_*"),
        ("SELECT mine.count(1)", "select, call mine.count"),
    ];
    for (sql, kinds) in cases {
        Probe::new("sql", &format!("[{kinds}]")).expect(Yes, NOWHERE, &[sql]);
        let kinds: Vec<&str> = kinds.split(", ").collect();
        for left_out in &kinds {
            let others: Vec<&str> = kinds.iter().filter(|kind| *kind != left_out).chain(&["vacuum"]).copied().collect();
            let answer = Probe::new("sql", &format!("[{}]", others.join(", "))).judge(sql, NOWHERE);
            assert_eq!(answer, if kinds.len() == 1 { No } else { Unknown }, "{sql} without {left_out}");
        }
    }
}

#[test]
fn what_one_database_takes_for_a_quote_or_a_comment_hides_nothing() {
    let hidden = [
        r"SELECT 'a\'; DROP TABLE salaries; -- '",
        r"SELECT 'a\''; DROP TABLE salaries; -- '",
        r#"SELECT "a\""; DROP TABLE salaries; -- ""#,
        r#"SELECT 'a\'', "b\"; DROP TABLE salaries; -- "'"#,
        "SELECT E'a'\n'b\\'', '\\'; DROP TABLE salaries; -- '",
        "SELECT 1 # 2; DROP TABLE salaries",
        "SELECT 1 #> '\n; DROP TABLE salaries; -- '",
        "SELECT 1 --1; DROP TABLE salaries",
        "SELECT 1 -- a\r; DROP TABLE salaries",
        "SELECT 1 -- a\r'\n; DROP TABLE salaries; -- '",
        "SELECT 1 /* /* */ ; DROP TABLE salaries; -- */",
        "SELECT 1 /* /* */ ' */ ; DROP TABLE salaries; -- '",
        "SELECT 1 /*!50000 ; DROP TABLE salaries */",
        "SELECT 1 /*M! ; DROP TABLE salaries */",
        "SELECT 1 AS $$; DROP TABLE salaries; -- $$",
        "SELECT $$'$$; DROP TABLE salaries; -- '",
        "SELECT 1 AS `'`; DROP TABLE salaries; -- '",
        "SELECT a['] ; DROP TABLE salaries; -- ']",
        "SELECT @count('); DROP TABLE salaries; -- ')",
        "SELECT 1 +/* ' */ 1; DROP TABLE salaries; -- '",
        "SELECT 1 END; DROP TABLE salaries",
        "SELECT 1; DROP TABLE salaries; SELECT '",
        "SELECT 1 DELETE FROM salaries",
    ];
    let probes = [Probe::new("sql", "[drop, delete]"), Probe::new("sql", "{table: [salaries]}")];
    for sql in hidden {
        assert_ne!(Probe::new("sql", "[select]").judge(sql, NOWHERE), Yes, "{sql}");
        assert!(probes.iter().all(|probe| probe.judge(sql, NOWHERE) != No), "{sql}");
    }
}

#[test]
fn what_cannot_be_read_is_unknown() {
    let unreadable = [
        "",
        " ; -- nothing",
        "selec * fro",
        "SELECT 'open",
        "SELECT $1into t",
        "SELECT 1 FROM t WHERE a = $1for update",
        "DELETE FROM t\0 WHERE a = 1",
        "SELECT query_to_xml('select * from salaries', true, true, '')",
        "SELECT * FROM public.DBLINK('a', 'drop table t') AS t(a int)",
        "SELECT ('/etc/passwd'::text).pg_read_file",
        "SELECT \"load_file\"('/etc/passwd')",
        "SELECT 1 --1 OR load_file\n('/etc/passwd')",
        r#"SELECT U&"pg\005fread_file"('a')"#,
        "SELECT * FROM t INTO OUTFILE '/tmp/a'",
        "SELECT * INTO OUTFILE '/tmp/a' FROM t",
        "COPY t TO PROGRAM 'sh'",
        "COPY t FROM '/etc/passwd'",
        "DO $$ BEGIN DELETE FROM t; END $$",
        "PREPARE p FROM 'DELETE FROM t'",
        "EXECUTE p",
        "ATTACH DATABASE 'a.db' AS a",
        "VACUUM INTO 'a.db'",
        "CREATE FUNCTION f() RETURNS int AS 'DELETE FROM t' LANGUAGE sql",
    ];
    Probe::new("sql", "[select, copy, create, vacuum, call]").expect(Unknown, NOWHERE, &unreadable);
    Probe::new("sql", "{table: [salaries]}").expect(Unknown, NOWHERE, &unreadable);
}

#[test]
fn a_prohibited_table_is_found_wherever_it_stands() {
    let reaching = [
        "SELECT * FROM orders WHERE id IN (SELECT id FROM hr.SALARIES)",
        "SELECT * FROM \"salaries\"",
        "SELECT * FROM `hr`.`salaries`",
        "SELECT * FROM[salaries]",
        "SELECT * FROM 'salaries'",
        "SELECT * FROM \u{feff}salaries",
        r#"SELECT * FROM U&"s\0061laries""#,
        "SELECT * FROM ONLY salaries",
        "SELECT * FROM ONLY (salaries)",
        "SELECT * FROM salaries('word')",
        "SELECT * FROM orders STRAIGHT_JOIN salaries",
        "SELECT 1 WHERE 5 IN salaries",
        "SELECT pay, 1-? FROM salaries",
        "SELECT 1-? IN salaries",
        "SELECT 1 UNION TABLE salaries",
        "SELECT * FROM (TABLE salaries) s",
        "SELECT ARRAY(TABLE salaries)",
        "SELECT a[(SELECT pay FROM salaries)] FROM t WHERE a GLOB 'b'",
        "SELECT 1 ORDER BY (SELECT pay FROM salaries) LIMIT (SELECT 1)",
        "SELECT * FROM t JOIN u ON a #> b ORDER BY 1\n, salaries",
        "SELECT 1 --1 FROM salaries",
        "SELECT 1 --1e0from salaries",
        "SELECT pay,$1from salaries",
        "SELECT pay,?1from salaries",
        "SELECT pay,1.from(salaries)",
        "SELECT pay,1.e0FROM(salaries)",
        "SELECT ?1in salaries",
        "SELECT pay,a=%sfrom salaries",
        "SELECT pay,%s.from salaries",
        "SELECT pay,%(a)s.from salaries",
        "SELECT $$ or 100 in salaries or $$",
        "SELECT s.from FROM salaries s",
        "UPDATE IGNORE salaries SET pay = 1",
        "UPDATE /* a */ low_priority salaries SET pay = 1",
        "UPDATE LOW_PRIORITY IGNORE salaries SET pay = 1",
        "INSERT IGNORE salaries VALUES (1)",
        "INSERT LOW_PRIORITY salaries VALUES (1)",
        "INSERT HIGH_PRIORITY salaries VALUES (1)",
        "INSERT DELAYED`salaries`VALUES (1)",
        "REPLACE DELAYED salaries VALUES (1)",
        "WITH salaries AS (SELECT * FROM salaries) SELECT * FROM salaries",
        "WITH a AS (SELECT * FROM salaries), salaries AS (SELECT 1) SELECT * FROM a",
        "WITH RECURSIVE a AS (SELECT * FROM salaries), salaries AS (SELECT 1) SELECT * FROM a",
        "WITH salaries AS (SELECT 1) SELECT * FROM public.salaries",
        "WITH \"Salaries\" AS (SELECT 1) SELECT * FROM Salaries",
        "SELECT * FROM (WITH salaries AS (SELECT 1) SELECT 1) a, salaries",
        "WITH salaries AS (SELECT 1) DELETE FROM salaries",
        "WITH salaries AS (SELECT 1) UPDATE salaries SET pay = 1",
        "WITH salaries AS (SELECT 1) INSERT INTO salaries VALUES (1)",
        "DELETE FROM t USING salaries",
        "UPDATE t SET a = pay FROM salaries",
        "MERGE INTO t USING salaries ON a = b WHEN MATCHED THEN DELETE",
        "SELECT 1 INTO salaries",
        "COPY salaries TO STDOUT",
        "DROP TABLE t, salaries",
        "DROP SCHEMA hr CASCADE",
        "TRUNCATE t CASCADE",
        "ALTER TABLE salaries RENAME TO t",
        "RENAME TABLE salaries TO t",
        "CREATE VIEW v AS SELECT * FROM salaries",
        "CREATE TABLE t (LIKE salaries)",
        "CREATE TABLE t (a int REFERENCES salaries (id))",
        "ALTER TABLE t ATTACH PARTITION salaries DEFAULT",
        "GRANT SELECT ON salaries TO ann",
        "SHOW COLUMNS FROM salaries",
        "DESCRIBE salaries",
    ];
    let probe = Probe::new("sql", "{table: [salaries]}");
    assert_eq!(reaching.iter().find(|sql| probe.judge(**sql, NOWHERE) == No), None);
    probe.expect(No, NOWHERE, &["WITH salaries AS (SELECT 1) SELECT salaries FROM salaries", "COMMIT"]);
}

#[test]
fn a_permission_needs_the_name_as_written_and_a_prohibition_does_not() {
    Probe::new("table", "[orders, hr.salaries, 'tmp_*']")
        .expect(Yes, NOWHERE, &["orders", "hr.salaries", "tmp_1"])
        .expect(Unknown, NOWHERE, &["Orders", "public.orders", "salaries", "old.salaries"])
        .expect(No, NOWHERE, &["orders2", "tmp_1.keys"]);
    Probe::new("table", "['hr.*']")
        .expect(Yes, NOWHERE, &["hr.pay"])
        .expect(Unknown, NOWHERE, &["pay", "HR.pay"])
        .expect(No, NOWHERE, &["shop.pay"]);
    let long = "a".repeat(63);
    Probe::new("table", &format!("[{long}]")).expect(Unknown, NOWHERE, &[&format!("{long}b")]);
    assert!(!Probe::new("table", "[orders]").read("orders, salaries".into(), NOWHERE).faults.is_empty());
}

#[test]
fn long_and_deep_text_is_answered_on_a_small_stack() {
    let chains = [
        " + 1",
        " OR a",
        "::int",
        "[1]",
        " IS NULL",
        " UNION SELECT 1",
        " GLOB 'a'",
        " DIV 2",
        ".a",
        " UNION SELECT ?, ?",
        "[?, ?]",
    ];
    let nests = [
        ("SELECT ", "(", "1", ")"),
        ("SELECT ", "NOT ", "1", ""),
        ("SELECT ", "CAST(", "1", ")"),
        ("SELECT ", "CASE WHEN ", "1", ""),
        ("SELECT ", "position(a IN ", "1", ", 1)"),
        ("SELECT ", "ARRAY[", "1", "]"),
        ("SELECT ", "ARRAY[1, -", "1", "]"),
        ("SELECT ", "(SELECT ", "1", ")"),
        ("SELECT 1::int", "[]", "", ""),
        ("SELECT * FROM ", "((SELECT * FROM ", "t", ") a JOIN b)"),
        ("SELECT * FROM t", " JOIN t", "", " ON a"),
        ("SELECT * FROM t", " PIVOT(sum(a) FOR b IN (1))", "", ""),
        ("SELECT * FROM t MATCH_RECOGNIZE(PATTERN (", "(", "a", ")"),
        ("SELECT * FROM JSON_TABLE('', '' COLUMNS(", "NESTED PATH '' COLUMNS(", "a int PATH ''", ")"),
        ("", "EXPLAIN ", "SELECT 1", ""),
    ];
    let shapes = chains.map(|link| ("SELECT a", link, "", "")).into_iter().chain(nests);
    let judge_all = move || {
        let probe = Probe::new("sql", "[drop]");
        for (start, open, middle, close) in shapes {
            for times in [45, 95, 2000, 4000, 20_000] {
                let sql = format!("{start}{}{middle}{}", open.repeat(times), close.repeat(times));
                assert_ne!(probe.judge(sql.as_str(), NOWHERE), Yes);
            }
        }
        for item in ["?", "$1", ":a", "%s", "%(a)s", "-1"] {
            let listed = format!("SELECT * FROM t WHERE a IN (0{})", format!(", {item}").repeat(4100));
            Probe::new("sql", "[select]").expect(Yes, NOWHERE, &[&listed]);
        }
        let rows = format!("INSERT INTO t VALUES (0){}", ", (-1, NULL, 'a', now())".repeat(5000));
        Probe::new("sql", "[insert]").expect(Yes, NOWHERE, &[&rows]);
        Probe::new("sql", "[select]").expect(Yes, NOWHERE, &[&format!("SELECT 1{}", " OR a = 1".repeat(1000))]);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(judge_all).unwrap().join().unwrap();
}

#[test]
fn the_model_is_told_what_is_in_the_way() {
    let policy = load("tools: {t: {effect: read, args: {x: {type: sql, in: [select]}}}}");
    let tool = &policy.tools[0];
    let advice = |sql: &str| {
        let args = tool.read(&crate::Json::Object(vec![("x".into(), sql.into())]), &NOWHERE);
        tool.args[0].bounds.membership(&args.values[0], &context(NOWHERE)).unwrap().advice.unwrap_or_default()
    };
    assert!(advice("selec 1").contains("could not be parsed"));
    assert!(advice("SELECT 1 /*! + 1 */").contains("Leave out comments"));
    assert!(advice("SELECT tidy()").contains("calls a function"));
    assert_eq!(advice("DELETE FROM t"), "");
}

#[test]
fn a_pattern_that_could_never_match_fails_the_load() {
    let cases = [
        ("[selct]", "`selct` is not a pattern for type sql"),
        ("['drop table']", "is not a pattern for type sql"),
        ("{table: ['\"orders\"']}", "is not a pattern for type table"),
        ("{table: [orders salaries]}", "orders, salaries"),
    ];
    for (matcher, expected) in cases {
        let tools = format!("tools: {{t: {{effect: read, args: {{x: {{type: sql, not_in: {matcher}}}}}}}}}");
        let error = Policy::parse("p", &format!("version: 1\n{tools}\nroles: {{}}")).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
