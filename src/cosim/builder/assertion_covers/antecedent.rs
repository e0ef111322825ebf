//! The condition under which a concurrent assertion is put to the test.

use std::ops::Range;

use super::tokens::Tokens;

pub struct Antecedent {
    /// With the clock and the `disable iff`.
    pub property: String,
    /// Of a property that it names, or empty.
    pub declaration: String,
}

impl Antecedent {
    pub fn of(property: String) -> Self {
        Self { property, declaration: String::new() }
    }
}

/// Of the property in the parenthesis at `open`. A property that it declares is called `name`.
pub fn antecedent(tokens: &Tokens<'_>, open: usize, name: &str) -> Option<Antecedent> {
    let (_, close) = tokens.inside(open)?;
    if let Some(property) = up_to_implication(tokens, open + 1..close) {
        return Some(Antecedent::of(property));
    }
    let is_last = |&at: &usize| tokens.inside(at).is_some_and(|it| it.1 == close - 1);
    let arguments = (open + 1..close).filter(|&at| tokens.at(at) == "(").find(is_last);
    let named = arguments.unwrap_or(close) - 1;
    // A macro puts the property in parentheses of its own, after the clock.
    if named == open || tokens.at(named) == ")" {
        let Antecedent { property, declaration } = antecedent(tokens, arguments?, name)?;
        let property = tokens.joined(open + 1..named + 1) + &property;
        return Some(Antecedent { property, declaration });
    }
    // The nearest declaration counts. Its copy keeps the arguments and local variables.
    let declares =
        |&at: &usize| [tokens.at(at), tokens.at(at + 1)] == ["property", tokens.at(named)];
    let start = (0..open).rfind(declares).filter(|_| tokens.at(named - 1) != ".")? + 2;
    let end = (start..open).find(|&at| tokens.at(at) == "endproperty")?;
    let declaration =
        format!("property {name} {}; endproperty ", up_to_implication(tokens, start..end)?);
    let clock = open + 1..if tokens.at(named - 1) == ":" { named - 3 } else { named };
    let property = tokens.joined(clock) + name + &tokens.joined(named + 1..close);
    Some(Antecedent { property, declaration })
}

/// Verilator has no cover of an `if` or a `case`, either of which is tested on every clock.
fn up_to_implication(tokens: &Tokens<'_>, range: Range<usize>) -> Option<String> {
    let mut depth = 0;
    let end = range.clone().find(|&at| {
        depth += i32::from(tokens.at(at) == "(") - i32::from(tokens.at(at) == ")");
        depth == 0 && ["|->", "|=>", "if", "case"].contains(&tokens.at(at))
    })?;
    let always = if tokens.at(end).starts_with('|') { "" } else { "1'b1" };
    Some(tokens.joined(range.start..end) + always)
}
