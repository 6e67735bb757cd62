//! Filling a page's template.

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, escape_formatter};

use crate::terminal::safe;

/// Every value is escaped, and its control characters are shown as they are in a terminal.
pub fn render(template: &str, values: &serde_json::Value) -> Result<String> {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_formatter(|out, state, value| {
        match value.as_str().filter(|_| !value.is_safe()) {
            Some(text) => escape_formatter(out, state, &safe(text).into_owned().into()),
            None => escape_formatter(out, state, value),
        }
    });
    Ok(templates.render_named_str("page.html", template, Serde(values))? + "\n")
}
