//! Which of an address's operations a request asks for. One address may serve reads and writes.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::body::{Field, structured_json};

/// The fields in which frameworks and protocols name an operation, in lower case.
const OPERATION_FIELDS: [&str; 16] = [
    "action",
    "_action",
    "@action",
    "op",
    "operation",
    "method",
    "_method",
    "methodname",
    "cmd",
    "command",
    "do",
    "intent",
    "_intent",
    "handler",
    "__eventtarget",
    "api_name",
];
/// A longer value is data that happens to be in such a field.
const LONGEST_OPERATION: usize = 80;

/// A string, a comment, a bracket or a name. The rest of GraphQL's syntax decides nothing here.
static GRAPHQL_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)""".*?"""|"(\\.|[^"\\])*"|#[^\n]*|[(){}]|\w+"#).expect("a valid pattern")
});

/// What a request asks for, beyond its method and path.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operation {
    /// Such as `mutation SaveNote` or `Pay`. It is empty where the request names none.
    pub name: String,
    /// Whether the protocol itself says that it only reads.
    pub is_query: bool,
}

impl Operation {
    pub fn of(fields: &[Field]) -> Self {
        let documents = fields.iter().filter(|field| is_graphql_document(field));
        let graphql: Vec<Self> = documents
            .filter_map(|field| graphql_operation(&field.value))
            .collect();
        if !graphql.is_empty() && fields.iter().all(is_graphql_envelope) {
            let names: Vec<_> = graphql.iter().map(|each| each.name.as_str()).collect();
            return Self {
                name: names.join(", "),
                is_query: graphql.iter().all(|each| each.is_query),
            };
        }

        let mut names: Vec<&str> = fields
            .iter()
            .filter_map(|field| {
                let named = names_operation(field).then_some(field.value.as_str());
                named.or_else(|| soap_operation(field))
            })
            .collect();
        names.dedup();
        Self {
            name: names.join(", "),
            is_query: false,
        }
    }
}

/// Whether a field at the top of a body, or of a batch's item, names an operation.
pub fn names_operation(field: &Field) -> bool {
    let key = field.key().to_lowercase();
    let name = key
        .trim_start_matches('?')
        .trim_start_matches("*.")
        .trim_start_matches("methodcall.");

    (OPERATION_FIELDS.contains(&name) || name == "operationname")
        && field.value.contains(char::is_alphabetic)
        && field.value.len() <= LONGEST_OPERATION
}

/// SOAP names an operation by the element that holds its fields.
fn soap_operation(field: &Field) -> Option<&str> {
    field.name.strip_prefix("Envelope.Body.")?.split('.').next()
}

fn is_graphql_document(field: &Field) -> bool {
    let is_in_its_field = matches!(
        field.key().as_str(),
        "query" | "*.query" | "operations.query"
    );
    // A saved search may be JSON in a field of the same name.
    is_in_its_field && structured_json(&field.value).is_none()
}

/// A body with other fields, such as a title, stores its document and does not run it.
fn is_graphql_envelope(field: &Field) -> bool {
    const PARTS: [&str; 8] = [
        "query",
        "variables",
        "operationName",
        "extensions",
        "id",
        "operations",
        "map",
        "*",
    ];
    let key = field.key();
    let first = key.split('.').next().unwrap_or_default();
    first.starts_with(['/', '?']) || PARTS.contains(&first)
}

/// The operation of a GraphQL document. One with a mutation anywhere in it is a mutation.
fn graphql_operation(document: &str) -> Option<Operation> {
    let definitions = definitions(document)?;
    let is_mutation = |each: &&Definition| each.head.first() == Some(&"mutation");
    let is_query =
        |each: &&Definition| matches!(each.head.first(), None | Some(&("query" | "subscription")));

    let mutation = definitions.iter().find(is_mutation);
    let main = mutation.or_else(|| definitions.iter().find(is_query))?;
    let kind = main.head.first().unwrap_or(&"query");
    let name = main.head.get(1).unwrap_or(&main.first_field);
    Some(Operation {
        name: format!("{kind} {name}"),
        is_query: mutation.is_none(),
    })
}

/// One of the parts at the top of a GraphQL document.
#[derive(Default)]
struct Definition<'a> {
    /// The words before its body, without its variables: `mutation`, `SaveNote`.
    head: Vec<&'a str>,
    first_field: &'a str,
}

/// Splits a document into its definitions. Text whose brackets do not pair has none.
fn definitions(document: &str) -> Option<Vec<Definition<'_>>> {
    let mut all = Vec::new();
    let mut current = Definition::default();
    let mut braces = 0_usize;
    let mut parentheses = 0_usize;

    for token in GRAPHQL_TOKEN.find_iter(document) {
        match token.as_str() {
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.checked_sub(1)?,
            skipped if parentheses > 0 || skipped.starts_with(['"', '#']) => {}
            "{" => braces += 1,
            "}" => {
                braces = braces.checked_sub(1)?;
                if braces == 0 {
                    all.push(std::mem::take(&mut current));
                }
            }
            word if braces == 0 => current.head.push(word),
            word if current.first_field.is_empty() => current.first_field = word,
            _ => {}
        }
    }
    (braces + parentheses == 0 && current.head.is_empty()).then_some(all)
}
