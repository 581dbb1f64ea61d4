//! One connection to PostgreSQL, for callers that block. Statements that are given together share a round trip.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;
use std::{fmt, io};

use futures_util::FutureExt;
use futures_util::future::maybe_done;
use tokio::runtime::{self, Handle};
use tokio::task::AbortHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Statement};

use super::dialect::{params, values_in, with_dollars};
use super::tls::TlsError;
use super::url::PostgresUrl;
use crate::store::error::StoreError;
use crate::store::sql::{Database, FromRow, RowVisitor, Value};

/// How long the server may take to answer a reader, or a daemon that is starting.
pub const READER_PATIENCE: Duration = Duration::from_secs(15);
/// For each host, unless the address has `connect_timeout`.
const CONNECT_DEADLINE: Duration = Duration::from_secs(3);
/// Statements get a second more for each time that they hold this much.
const BYTES_A_SECOND: usize = 1 << 20;
const PAGE_ROWS: usize = 512;
/// Every query has an index. Statistics lag behind a young table, and a plan that is kept must not rest on them. A
/// merge or hash join would read all the payloads or the whole ledger for each batch.
const SETTINGS: &str = "SET search_path = remit; SET enable_seqscan = off; SET jit = off; \
                        SET enable_mergejoin = off; SET enable_hashjoin = off; SET enable_material = off; \
                        SET default_transaction_isolation = 'read committed'";

/// Drives every connection of the process, so that a caller may block on any thread.
static REACTOR: LazyLock<io::Result<Handle>> = LazyLock::new(|| {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new()
        .name("postgres".into())
        .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(handle)
});

pub struct Connection {
    client: Client,
    task: AbortHandle,
    /// How long the server may take to answer. After that, the connection is closed.
    patience: Duration,
    prepared: RefCell<HashMap<String, Statement>>,
    in_transaction: Cell<bool>,
    cursors: Cell<usize>,
}

impl Connection {
    pub fn open(url: &PostgresUrl, patience: Duration) -> Result<Self, StoreError> {
        let unreachable =
            |cause: ContactError| StoreError::Unreachable { place: url.to_string(), cause: cause.to_string() };
        let (client, task) = connect(url).map_err(unreachable)?;
        let (prepared, in_transaction, cursors) = Default::default();
        let connection = Self { client, task, patience, prepared, in_transaction, cursors };
        connection.script(SETTINGS).map(|()| connection)
    }

    pub fn is_closed(&self) -> bool {
        self.client.is_closed()
    }

    /// Runs statements that have no parameters, and that begin and end no transaction.
    pub fn script(&self, script: &str) -> Result<(), StoreError> {
        self.ask(self.patience, self.client.batch_execute(script))
    }

    /// Runs the statements in order, and returns the rows of the last that has columns.
    pub fn query<R: FromRow>(&self, statements: &[(&str, Vec<Value>)]) -> Result<Vec<R>, StoreError> {
        let prepared = statements.iter().map(|(text, _)| self.prepare(text)).collect::<Result<Vec<_>, _>>()?;
        for (text, _) in statements {
            let has_ended = matches!(*text, "COMMIT" | "ROLLBACK");
            self.in_transaction.update(|was| text.starts_with("BEGIN") || was && !has_ended);
        }
        let params: Vec<_> = statements.iter().map(|(_, values)| params(values)).collect();
        let bytes: usize = statements.iter().flat_map(|(_, values)| values).map(Value::bytes).sum();
        let rows = self.ask(self.patience + Duration::from_secs((bytes / BYTES_A_SECOND) as u64), async {
            let queries = prepared.iter().zip(&params).map(|(statement, params)| self.client.query(statement, params));
            let mut queries: Vec<_> = queries.map(|query| Box::pin(maybe_done(query))).collect();
            // A query is sent when it is first polled.
            queries.iter_mut().for_each(|query| _ = query.now_or_never());
            let mut last = Vec::new();
            for (mut query, statement) in queries.into_iter().zip(&prepared) {
                query.as_mut().await;
                let rows = query.as_mut().take_output().transpose()?;
                last = rows.filter(|_| !statement.columns().is_empty()).unwrap_or(last);
            }
            Ok(last)
        })?;
        rows.iter().map(|row| R::from_row(values_in(row)?)).collect()
    }

    pub fn run(&self, statements: &[(&str, Vec<Value>)]) -> Result<(), StoreError> {
        self.query::<Vec<Value>>(statements).map(drop)
    }

    /// Takes a cursor's rows a page at a time.
    fn visit_pages(&self, cursor: &str, visit: RowVisitor) -> Result<(), StoreError> {
        let fetch = format!("FETCH {PAGE_ROWS} FROM {cursor}");
        loop {
            let page = self.ask(self.patience, self.client.query_typed(&fetch, &[]))?;
            for row in &page {
                if !visit(values_in(row)?)? {
                    return Ok(());
                }
            }
            if page.len() < PAGE_ROWS {
                return Ok(());
            }
        }
    }

    fn prepare(&self, text: &str) -> Result<Statement, StoreError> {
        if let Some(statement) = self.prepared.borrow().get(text) {
            return Ok(statement.clone());
        }
        let statement = self.ask(self.patience, self.client.prepare(&with_dollars(text)))?;
        self.prepared.borrow_mut().insert(text.into(), statement.clone());
        Ok(statement)
    }

    fn ask<T>(
        &self,
        patience: Duration,
        request: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, StoreError> {
        let answer = wait(patience, request).map_err(|cause| {
            self.task.abort();
            StoreError::Postgres(cause.to_string())
        })?;
        answer.map_err(|error| match error.code() {
            Some(&SqlState::LOCK_NOT_AVAILABLE | &SqlState::T_R_DEADLOCK_DETECTED) => StoreError::Busy,
            Some(&SqlState::DIVISION_BY_ZERO) => StoreError::Postgres("it has lost events that it had".into()),
            _ => StoreError::Postgres(describe(&error)),
        })
    }
}

impl Database for Connection {
    fn visit_rows(&self, query: &str, values: Vec<Value>, visit: RowVisitor) -> Result<(), StoreError> {
        <dyn Database>::snapshot(self, || {
            let cursor = format!("cursor_{}", self.cursors.replace(self.cursors.get() + 1));
            let visited = self
                .run(&[(&format!("DECLARE {cursor} NO SCROLL CURSOR FOR {query}"), values)])
                .and_then(|()| self.visit_pages(&cursor, visit))
                .and_then(|()| self.script(&format!("CLOSE {cursor}")));
            self.cursors.update(|open| open - 1);
            visited
        })
    }

    fn visit_few_rows(&self, query: &str, values: Vec<Value>, visit: RowVisitor) -> Result<(), StoreError> {
        for row in self.query(&[(query, values)])? {
            if !visit(row)? {
                break;
            }
        }
        Ok(())
    }

    fn is_in_transaction(&self) -> bool {
        self.in_transaction.get()
    }

    fn begin_snapshot(&self) -> Result<(), StoreError> {
        self.run(&[("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", Vec::new())])
    }

    fn roll_back(&self) -> Result<(), StoreError> {
        if self.is_in_transaction() { self.run(&[("ROLLBACK", Vec::new())]) } else { Ok(()) }
    }
}

/// Closing the socket ends the transaction, and frees its locks.
impl Drop for Connection {
    fn drop(&mut self) {
        if self.is_in_transaction() {
            self.task.abort();
        }
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Connection").finish_non_exhaustive()
    }
}

/// Why the server was not reached, or gave no answer.
#[derive(Debug, thiserror::Error)]
enum ContactError {
    #[error(transparent)]
    Tls(#[from] TlsError),
    #[error("{}", describe(.0))]
    Failed(tokio_postgres::Error),
    #[error("it did not answer within {} seconds", .0.as_secs())]
    Silent(Duration),
    #[error("{0}")]
    NoReactor(&'static io::Error),
    #[error("it names no host")]
    NoHost,
}

/// Tries each host in turn. The library's own timeout would end only the wait for TCP, and not one for a silent server.
fn connect(url: &PostgresUrl) -> Result<(Client, AbortHandle), ContactError> {
    let (tls, mut outcome) = (url.certificates.connector(url.config.get_ssl_mode())?, Err(ContactError::NoHost));
    for mut config in url.hosts() {
        let deadline = config.get_connect_timeout().copied();
        if deadline.is_none() {
            // A name may have a second address.
            config.connect_timeout(CONNECT_DEADLINE / 2);
        }
        let connect = async {
            let (client, connection) = config.connect(tls.clone()).await.map_err(ContactError::Failed)?;
            Ok((client, tokio::spawn(connection).abort_handle()))
        };
        outcome = wait(deadline.unwrap_or(CONNECT_DEADLINE), connect).flatten();
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

fn wait<T>(patience: Duration, work: impl Future<Output = T>) -> Result<T, ContactError> {
    let _reactor = REACTOR.as_ref().map_err(ContactError::NoReactor)?.enter();
    // Unconstrained, since the caller may be within a task of another runtime, to which it cannot yield.
    let done = pollster::block_on(tokio::task::unconstrained(tokio::time::timeout(patience, work)));
    done.map_err(|_| ContactError::Silent(patience))
}

/// Without the server's detail, which can quote a row.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(refusal), _) => refusal.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
