//! Notes the kinds of statement, the tables and the functions in a tree.

use std::ops::ControlFlow::{self, Break, Continue};

use foldhash::HashMap;
use sqlparser::ast::{
    AccessExpr, AlterTableOperation, CascadeOption, ColumnOption, CopySource, CopyTarget, CreateTable,
    CreateTableOptions, DropBehavior, Expr, FromTable, Ident, Insert, MergeAction, ObjectName, ObjectType, OnConflict,
    OnConflictAction, OnInsert, Query, RenameTableNameKind, Select, SetExpr, ShowCreateObject, SqlOption,
    SqliteOnConflict, Statement, TableConstraint, TableFactor, TableObject, Visit, Visitor,
};

use super::functions::{self, Function};
use super::reading::{Kind, Reading, Unreadable};
use crate::Text;
use crate::value::folding::fold_case;
use crate::value::types::table::Table;

/// SQL Server needs no semicolon, so what parses as an alias would start a statement there.
const STATEMENT_WORDS: &[&str] = &["delete", "drop", "exec", "execute", "shutdown"];
/// The parser takes any word for a name where it needs one. By PostgreSQL's grammar, SQLite's `1-? FROM orders` is an
/// operator, a column `FROM` and an alias.
const CLAUSE_WORDS: &[&str] =
    &["except", "for", "from", "in", "intersect", "into", "join", "select", "straight_join", "table", "union", "using"];

type Flow = ControlFlow<Unreadable>;

pub(super) fn note(statement: &Statement, reading: &mut Reading) -> Result<(), Unreadable> {
    let mut walk = Walk { reading, queries: Vec::new(), in_scope: HashMap::default(), skips_relation: false };
    // Its words are not names, and it holds nothing else.
    let is_words = matches!(statement, Statement::ShowVariable { .. });
    let flow = if is_words { walk.statement(statement) } else { statement.visit(&mut walk) };
    flow.break_value().map_or(Ok(()), Err)
}

/// Whether a name that is spelt so, with no quotes, shows that the parser has misread the statement.
pub(super) fn is_reserved(word: &str) -> bool {
    STATEMENT_WORDS.iter().chain(CLAUSE_WORDS).any(|reserved| word.eq_ignore_ascii_case(reserved))
}

struct Walk<'a> {
    reading: &'a mut Reading,
    /// For each query being walked, what is left of its `WITH`.
    queries: Vec<With>,
    /// How many `WITH` queries in scope have each name.
    in_scope: HashMap<WithName, usize>,
    /// The next relation is a function.
    skips_relation: bool,
}

struct With {
    is_recursive: bool,
    /// Those not yet in scope, the next one last. The address only identifies the query.
    pending: Vec<(*const Query, WithName)>,
}

/// A name, and whether quotes keep its capitals. Two are equal only if every database takes them for the same.
type WithName = (Text, bool);

impl Visitor for Walk<'_> {
    type Break = Unreadable;

    fn pre_visit_statement(&mut self, statement: &Statement) -> Flow {
        self.statement(statement)
    }

    fn pre_visit_query(&mut self, query: &Query) -> Flow {
        self.enter_scope(query, true);
        let named = query.with.iter().flat_map(|with| &with.cte_tables).rev();
        self.queries.push(With {
            is_recursive: query.with.as_ref().is_some_and(|with| with.recursive),
            pending: named.map(|it| (&raw const *it.query, with_name(&it.alias.name))).collect(),
        });
        self.kind_if(!query.locks.is_empty(), Kind::Lock);
        // The visitor does not stop at `TABLE orders`.
        let mut bodies = vec![&*query.body];
        while let Some(body) = bodies.pop() {
            match body {
                SetExpr::SetOperation { left, right, .. } => bodies.extend([&**left, &**right]),
                SetExpr::Table(table) => {
                    self.kind(Kind::Select);
                    self.table_of(table.schema_name.iter().chain(&table.table_name));
                }
                _ => {}
            }
        }
        Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> Flow {
        self.queries.pop();
        for named in query.with.iter().flat_map(|with| &with.cte_tables) {
            self.in_scope.entry(with_name(&named.alias.name)).and_modify(|count| *count = count.saturating_sub(1));
        }
        self.enter_scope(query, false);
        Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> Flow {
        self.kind(Kind::Select);
        for target in select.into.iter().flat_map(|into| &into.targets) {
            self.kind(Kind::Create);
            match target {
                Expr::Identifier(name) => self.table_of([name]),
                Expr::CompoundIdentifier(parts) => self.table_of(parts),
                _ => return Break(Unreadable::Opaque),
            }
        }
        Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> Flow {
        match factor {
            // In SQLite, `notes('word')` searches the table `notes`, so any other function counts as a table too.
            TableFactor::Table { name, args: Some(_), .. } => self.skips_relation = self.call(name)? == Function::Reads,
            TableFactor::Function { name, .. } => _ = self.call(name)?,
            TableFactor::SemanticView { .. } => return Break(Unreadable::Opaque),
            _ => {}
        }
        Continue(())
    }

    fn pre_visit_relation(&mut self, name: &ObjectName) -> Flow {
        let alone = if let [part] = name.0.as_slice() { part.as_ident() } else { None };
        // `ONLY (orders)`, where a grammar has taken the keyword for the name.
        if alone.is_some_and(|it| is_among(it, &["only"])) {
            return Break(Unreadable::Opaque);
        }
        let is_query = alone.and_then(|it| self.in_scope.get(&with_name(it))).is_some_and(|count| *count > 0);
        if !std::mem::take(&mut self.skips_relation) && !is_query {
            self.table(name);
        }
        Continue(())
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> Flow {
        match expression {
            Expr::Function(function) => _ = self.call(&function.name)?,
            Expr::CompoundIdentifier(parts) => parts.last().into_iter().try_for_each(|field| self.field(field))?,
            Expr::CompoundFieldAccess { access_chain, .. } => {
                for access in access_chain {
                    if let AccessExpr::Dot(Expr::Identifier(field)) = access {
                        self.field(field)?;
                    }
                }
            }
            _ => {}
        }
        Continue(())
    }

    fn pre_visit_ident(&mut self, name: &Ident) -> Flow {
        if name.quote_style.is_none() && is_reserved(&name.value) { Break(Unreadable::Syntax) } else { Continue(()) }
    }
}

impl Walk<'_> {
    /// Notes what the visitor does not reach by itself. What a statement writes to is a table, whatever `WITH` names.
    fn statement(&mut self, statement: &Statement) -> Flow {
        let kind = match statement {
            Statement::Query(query) => match *query.body {
                SetExpr::Insert(_) | SetExpr::Update(_) | SetExpr::Delete(_) | SetExpr::Merge(_) => {
                    return Continue(());
                }
                _ => Kind::Select,
            },
            Statement::Insert(insert) => self.insert(insert)?,
            Statement::Update(update) => {
                self.target(&update.table.relation);
                self.kind_if(update.or == Some(SqliteOnConflict::Replace), Kind::Delete);
                Kind::Update
            }
            Statement::Delete(delete) => {
                let (FromTable::WithFromKeyword(targets) | FromTable::WithoutKeyword(targets)) = &delete.from;
                targets.iter().for_each(|target| self.target(&target.relation));
                Kind::Delete
            }
            Statement::Merge(merge) => {
                self.target(&merge.table);
                for clause in &merge.clauses {
                    self.kind(match clause.action {
                        MergeAction::Insert(_) => Kind::Insert,
                        MergeAction::Update(_) => Kind::Update,
                        MergeAction::Delete { .. } => Kind::Delete,
                        MergeAction::DoNothing { .. } => Kind::Merge,
                    });
                }
                Kind::Merge
            }
            Statement::Truncate(truncate) => {
                truncate.table_names.iter().for_each(|target| self.table(&target.name));
                self.reading.hides_tables |= truncate.cascade == Some(CascadeOption::Cascade);
                Kind::Truncate
            }
            Statement::Copy { source, to, target: CopyTarget::Stdin | CopyTarget::Stdout, .. } => {
                if let CopySource::Table { table_name, .. } = source {
                    self.table(table_name);
                    self.kind(if *to { Kind::Select } else { Kind::Insert });
                }
                Kind::Copy
            }
            Statement::Call(procedure) => {
                self.call(&procedure.name)?;
                self.reading.calls.insert(folded(&procedure.name));
                return Continue(());
            }
            Statement::StartTransaction { .. } => Kind::Begin,
            Statement::Commit { .. } => Kind::Commit,
            Statement::Rollback { .. } => Kind::Rollback,
            Statement::Savepoint { .. } | Statement::ReleaseSavepoint { .. } => Kind::Savepoint,
            Statement::Lock(lock) => self.on(lock.tables.iter().map(|target| &target.name), Kind::Lock),
            Statement::LockTables { tables } => {
                tables.iter().for_each(|lock| self.table_of([&lock.table]));
                Kind::Lock
            }
            Statement::UnlockTables => Kind::Lock,
            Statement::Explain { .. } => Kind::Explain,
            Statement::Set(_) | Statement::Reset(_) | Statement::Use(_) => Kind::Set,
            Statement::Pragma { value, .. } => {
                let named = value.as_ref().and_then(|it| it.value.clone().into_string());
                self.reading.tables.extend(named.map(|name| Table(vec![name.into()])));
                Kind::Pragma
            }
            Statement::ExplainTable { table_name: name, .. }
            | Statement::ShowCreate { obj_type: ShowCreateObject::Table | ShowCreateObject::View, obj_name: name } => {
                self.on([name], Kind::Show)
            }
            Statement::ShowColumns { .. }
            | Statement::ShowTables { .. }
            | Statement::ShowViews { .. }
            | Statement::ShowDatabases { .. }
            | Statement::ShowSchemas { .. }
            | Statement::ShowStatus { .. }
            | Statement::ShowVariables { .. }
            | Statement::ShowProcessList { .. } => Kind::Show,
            // The parser takes any words for a variable, such as those of `SHOW INDEX FROM orders`.
            Statement::ShowVariable { variable } if variable.len() > 1 => self.on_any(Kind::Show),
            Statement::ShowVariable { .. } => Kind::Show,
            Statement::Analyze(analyze) => self.on(&analyze.table_name, Kind::Analyze),
            Statement::Vacuum(vacuum) => self.on(&vacuum.table_name, Kind::Vacuum),
            Statement::RefreshMaterializedView(view) => self.on([&view.name], Kind::Refresh),
            _ => self.definition(statement)?,
        };
        self.kind(kind);
        Continue(())
    }

    fn insert(&mut self, insert: &Insert) -> ControlFlow<Unreadable, Kind> {
        let TableObject::TableName(name) = &insert.table else { return Break(Unreadable::Opaque) };
        let replaces = insert.replace_into || insert.overwrite || insert.or == Some(SqliteOnConflict::Replace);
        self.kind_if(replaces, Kind::Delete);
        let only_inserts = matches!(
            insert.on,
            None | Some(OnInsert::OnConflict(OnConflict { action: OnConflictAction::DoNothing, .. }))
        );
        self.kind_if(!only_inserts, Kind::Update);
        Continue(self.on([name], Kind::Insert))
    }

    /// Statements about the schema. Those that store code, such as `CREATE FUNCTION`, are unreadable with all the rest.
    fn definition(&mut self, statement: &Statement) -> ControlFlow<Unreadable, Kind> {
        Continue(match statement {
            Statement::CreateTable(table) => self.create_table(table),
            Statement::CreateView(view) => {
                self.kind_if(view.or_replace, Kind::Alter);
                self.on([&view.name], Kind::Create)
            }
            Statement::CreateIndex(index) => self.on([&index.table_name], Kind::Create),
            Statement::CreateSchema { .. } | Statement::CreateSequence { .. } | Statement::CreateType { .. } => {
                Kind::Create
            }
            Statement::CreateDatabase { .. } => self.on_any(Kind::Create),
            Statement::AlterTable(table) => {
                table.operations.iter().for_each(|operation| self.alter_table(operation));
                self.on([&table.name], Kind::Alter)
            }
            Statement::RenameTable(all) => self.on(all.iter().flat_map(|it| [&it.old_name, &it.new_name]), Kind::Alter),
            Statement::AlterView(_) | Statement::AlterIndex { .. } | Statement::AlterType(_) => {
                self.on_any(Kind::Alter)
            }
            Statement::Drop {
                object_type: ObjectType::Table | ObjectType::View | ObjectType::MaterializedView,
                names,
                cascade: false,
                ..
            } => self.on(names, Kind::Drop),
            Statement::Drop { .. } | Statement::DropFunction(_) | Statement::DropTrigger(_) => self.on_any(Kind::Drop),
            Statement::Grant(_) | Statement::GrantRole(_) => self.on_any(Kind::Grant),
            Statement::Revoke(_) | Statement::RevokeRole(_) => self.on_any(Kind::Revoke),
            Statement::Comment { .. } => self.on_any(Kind::Comment),
            _ => return Break(Unreadable::Opaque),
        })
    }

    fn create_table(&mut self, table: &CreateTable) -> Kind {
        self.kind_if(table.or_replace, Kind::Drop);
        table.columns.iter().flat_map(|column| &column.options).for_each(|it| self.column_option(&it.option));
        table.constraints.iter().for_each(|constraint| self.constraint(constraint));
        // MySQL's `UNION = (a, b)` and `CONNECTION = '…'` make it a way into other tables.
        let leads_elsewhere = |option: &SqlOption| {
            let written = option.to_string().to_ascii_lowercase();
            written.starts_with("union") || written.starts_with("connection")
        };
        self.reading.hides_tables |= table.like.is_some()
            || table.clone.is_some()
            || table.columns.iter().any(|column| is_among(&column.name, &["like"]))
            || matches!(&table.table_options, CreateTableOptions::Plain(all) if all.iter().any(leads_elsewhere));
        let parents = table.inherits.iter().flatten().chain(&table.partition_of);
        self.on(parents.chain([&table.name]), Kind::Create)
    }

    fn alter_table(&mut self, operation: &AlterTableOperation) {
        use AlterTableOperation as Operation;
        match operation {
            Operation::AddColumn { column_def, .. } => {
                column_def.options.iter().for_each(|it| self.column_option(&it.option));
            }
            Operation::ChangeColumn { options, .. } | Operation::ModifyColumn { options, .. } => {
                options.iter().for_each(|option| self.column_option(option));
            }
            Operation::AddConstraint { constraint, .. } => self.constraint(constraint),
            Operation::RenameTable { table_name: RenameTableNameKind::As(name) | RenameTableNameKind::To(name) } => {
                self.table(name);
            }
            Operation::DropColumn { drop_behavior, .. } => {
                self.kind(Kind::Drop);
                self.reading.hides_tables |= *drop_behavior == Some(DropBehavior::Cascade);
            }
            Operation::DropPartitions { .. } => self.kind(Kind::Drop),
            Operation::AlterColumn { .. }
            | Operation::RenameColumn { .. }
            | Operation::RenameConstraint { .. }
            | Operation::DropConstraint { drop_behavior: None, .. }
            | Operation::DropIndex { .. } => {}
            _ => self.reading.hides_tables = true,
        }
    }

    fn column_option(&mut self, option: &ColumnOption) {
        if let ColumnOption::ForeignKey(key) = option {
            self.table(&key.foreign_table);
        }
    }

    fn constraint(&mut self, constraint: &TableConstraint) {
        if let TableConstraint::ForeignKey(key) = constraint {
            self.table(&key.foreign_table);
        }
    }

    /// A `WITH` query's name is in scope after its body or, under `RECURSIVE`, from the start of it.
    fn enter_scope(&mut self, query: &Query, is_at_start: bool) {
        let with = self.queries.last_mut().filter(|with| with.is_recursive == is_at_start);
        if let Some((_, name)) = with.and_then(|with| with.pending.pop_if(|(next, _)| std::ptr::eq(*next, query))) {
            *self.in_scope.entry(name).or_default() += 1;
        }
    }

    fn call(&mut self, name: &ObjectName) -> ControlFlow<Unreadable, Function> {
        let name = folded(name);
        let function = functions::named(&name);
        match function {
            Function::Reads => {}
            Function::MayWrite => _ = self.reading.calls.insert(name),
            Function::Opaque => return Break(Unreadable::Opaque),
        }
        Continue(function)
    }

    /// PostgreSQL reads `(42).pg_terminate_backend` as a call.
    fn field(&mut self, field: &Ident) -> Flow {
        if functions::is_unlike_a_column(&fold_case(&field.value)) {
            self.call(&ObjectName::from(vec![field.clone()]))?;
        }
        Continue(())
    }

    fn on<'a>(&mut self, tables: impl IntoIterator<Item = &'a ObjectName>, kind: Kind) -> Kind {
        tables.into_iter().for_each(|name| self.table(name));
        kind
    }

    fn on_any(&mut self, kind: Kind) -> Kind {
        self.reading.hides_tables = true;
        kind
    }

    fn target(&mut self, factor: &TableFactor) {
        if let TableFactor::Table { name, .. } = factor {
            self.table(name);
        }
    }

    fn table(&mut self, name: &ObjectName) {
        self.reading.hides_tables |= name.0.iter().any(|part| part.as_ident().is_none());
        self.table_of(name.0.iter().filter_map(|part| part.as_ident()));
    }

    fn table_of<'a>(&mut self, parts: impl IntoIterator<Item = &'a Ident>) {
        self.reading.tables.insert(Table(parts.into_iter().map(|part| part.value.as_str().into()).collect()));
    }

    fn kind(&mut self, kind: Kind) {
        self.reading.kinds.insert(kind);
    }

    fn kind_if(&mut self, applies: bool, kind: Kind) {
        self.reading.kinds.extend(applies.then_some(kind));
    }
}

fn with_name(name: &Ident) -> WithName {
    (name.value.as_str().into(), name.quote_style.is_some() && name.value.contains(char::is_uppercase))
}

fn is_among(name: &Ident, keywords: &[&str]) -> bool {
    name.quote_style.is_none() && keywords.iter().any(|keyword| name.value.eq_ignore_ascii_case(keyword))
}

fn folded(name: &ObjectName) -> Text {
    let parts: Vec<&str> = name.0.iter().map(|part| part.as_ident().map_or("", |it| &it.value)).collect();
    fold_case(&parts.join(".")).into()
}
