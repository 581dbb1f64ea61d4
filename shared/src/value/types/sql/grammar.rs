//! One of sqlparser's dialects, with a limit on its work.
//!
//! The parser backtracks, which a short text can make it do for very long. It has no limit of its own, but it asks its
//! dialect about each expression, so the dialect can count.

use std::any::TypeId;
use std::cell::Cell;

use sqlparser::ast::{DataType, Expr, Statement, Value};
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

/// How often the parser may pass over a statement, and how far in a short one.
const MAX_PASSES: usize = 16;
const MIN_STEPS: usize = 4096;

type Parsed<T> = Option<Result<T, ParserError>>;

#[derive(Debug)]
pub(super) struct Grammar {
    dialect: &'static dyn Dialect,
    /// A step is one token that the parser moves, either way. `None` once they have run out.
    steps_left: Cell<Option<usize>>,
    last_index: Cell<usize>,
}

impl Grammar {
    pub fn new(dialect: &'static dyn Dialect, tokens: usize) -> Self {
        Self { dialect, steps_left: Some(MIN_STEPS + tokens * MAX_PASSES).into(), last_index: 0.into() }
    }

    /// The parser may take the error for one alternative's failure, and go on to a wrong tree.
    pub fn ran_out(&self) -> bool {
        self.steps_left.get().is_none()
    }

    fn spend<T>(&self, steps: usize) -> Parsed<T> {
        self.steps_left.set(self.steps_left.get().and_then(|left| left.checked_sub(steps)));
        self.ran_out().then_some(Err(ParserError::RecursionLimitExceeded))
    }
}

/// Reads `%s` or `%(name)s`, which Python's drivers take for a parameter, where a value is expected.
fn placeholder(parser: &mut Parser) -> Option<Expr> {
    if parser.peek_token_ref().token != Token::Mod {
        return None;
    }
    let length = match parser.peek_tokens::<5>() {
        [_, Token::Word(end), ..] if end.value == "s" => 2,
        [_, Token::LParen, Token::Word(_), Token::RParen, Token::Word(end)] if end.value == "s" => 5,
        _ => return None,
    };
    (0..length).for_each(|_| parser.advance_token());
    Some(Expr::value(Value::Placeholder("%s".into())))
}

macro_rules! forward {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        $(fn $name(&self, $($parameter: $type),*) -> $result { self.dialect.$name($($parameter),*) })*
    };
    ($($flag:ident)*) => { forward! { $(fn $flag() -> bool;)* } };
}

/// Besides counting, it forwards what the three dialects override. One that is left out only makes less SQL parse.
impl Dialect for Grammar {
    fn parse_prefix(&self, parser: &mut Parser) -> Parsed<Expr> {
        self.spend(1 + self.last_index.replace(parser.index()).abs_diff(parser.index()))
            .or_else(|| placeholder(parser).map(Ok))
    }

    /// The dialects copy the left side, which may be all that has been read.
    fn parse_infix(&self, parser: &mut Parser, left: &Expr, precedence: u8) -> Parsed<Expr> {
        let parsed = self.dialect.parse_infix(parser, left, precedence)?;
        self.spend(parser.index() / MAX_PASSES).or(Some(parsed))
    }

    forward! {
        fn dialect() -> TypeId;
        fn between_low_bound_precedence() -> u8;
        fn get_next_precedence(parser: &Parser) -> Parsed<u8>;
        fn is_column_alias(keyword: &Keyword, parser: &mut Parser) -> bool;
        fn is_custom_type_typed_string(keyword: Keyword, qualified: bool) -> bool;
        fn is_identifier_part(c: char) -> bool;
        fn is_identifier_start(c: char) -> bool;
        fn is_interval_qualifier(keyword: Keyword) -> bool;
        fn is_reserved_for_identifier(keyword: Keyword) -> bool;
        fn is_table_alias(keyword: &Keyword, parser: &mut Parser) -> bool;
        fn is_table_factor(keyword: &Keyword, parser: &mut Parser) -> bool;
        fn is_table_factor_alias(explicit: bool, keyword: &Keyword, parser: &mut Parser) -> bool;
        fn parse_data_type(parser: &mut Parser) -> Parsed<DataType>;
        fn parse_statement(parser: &mut Parser) -> Parsed<Statement>;
        fn prec_value(precedence: Precedence) -> u8;
        fn supports_string_literal_column_alias(explicit: bool) -> bool;
        fn supports_string_literal_table_alias(explicit: bool) -> bool;
    }

    forward! {
        allow_extract_custom allow_extract_single_quotes ignores_wildcard_escapes require_interval_qualifier
        requires_single_line_comment_whitespace supports_add_column_if_not_exists
        supports_aggregate_order_by_with_empty_args supports_aliased_function_args supports_alter_column_position
        supports_alter_column_type_using supports_alter_user_as_alter_role supports_array_typedef_with_brackets
        supports_asc_desc_in_column_definition supports_attach_partition_of supports_binary_kw_as_cast
        supports_bitwise_shift_operators supports_cast_empty_data_type_to_unspecified supports_column_generic_options
        supports_comma_join_constraint supports_comma_separated_set_assignments supports_comma_separated_trim
        supports_comment_on supports_comment_optimizer_hint supports_comparison_in_between_low_bound
        supports_constraint_keyword_without_name supports_copy_from_stdin_data supports_create_group
        supports_create_index_with_clause supports_create_role_if_not_exists supports_create_table_like_parenthesized
        supports_create_table_select supports_cross_join_constraint supports_cte_materialization
        supports_data_type_signed_suffix supports_data_type_zerofill_suffix supports_detach_partition_of
        supports_dollar_placeholder supports_double_ampersand_operator supports_double_eq_assignment
        supports_drop_group supports_empty_projections supports_exclude_constraint
        supports_explain_with_utility_options supports_factorial_operator supports_filter_during_aggregation
        supports_geometric_types supports_group_by_expr supports_group_by_with_modifier supports_hash_comment
        supports_in_empty_list supports_in_table_expression supports_indexed_by supports_insert_set
        supports_insert_table_alias supports_interval_options supports_is_operator supports_key_column_option
        supports_left_associative_joins_without_parens supports_limit_comma supports_listen_notify
        supports_literal_prefix_in_qualified_name supports_load_extension supports_match_against
        supports_multiline_comment_hints supports_named_fn_args_with_assignment_operator
        supports_named_fn_args_with_colon_operator supports_named_fn_args_with_expr_name
        supports_national_string_literal supports_nested_comments supports_non_decimal_integer_literals
        supports_notnull_operator supports_numeric_literal_underscores supports_numeric_prefix
        supports_order_by_using_operator supports_over_keyword_as_column_alias supports_parens_around_table_factor
        supports_select_modifiers supports_select_wildcard_with_alias supports_set_names
        supports_singular_value_keyword supports_sql_option_without_value supports_start_transaction_modifier
        supports_string_escape_constant supports_string_literal_backslash_escape supports_string_literal_column_names
        supports_string_literal_concatenation supports_table_hints supports_table_inheritance_markers
        supports_table_partitions supports_tilde_like_match_operator supports_unicode_string_literal
        supports_unterminated_block_comments supports_update_order_by supports_user_host_grantee
        supports_xml_expressions
    }
}
