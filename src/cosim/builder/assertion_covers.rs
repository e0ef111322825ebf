//! Gives each assertion of a design a cover that counts when it is put to the test.
//!
//! Verilator counts none. An implication is tested when its antecedent holds, and any other
//! assertion whenever it is evaluated. The cover stands before its assertion, as Verilator 5.006
//! allows none in an action block. No line of the text moves.

mod antecedent;
mod tokens;

use std::collections::BTreeSet;

use itertools::Itertools;
use regex::Regex;

use self::antecedent::{Antecedent, antecedent};
use self::tokens::{BLOCK_OFF, Tokens};
use crate::cosim::coverage::ASSERTION_MARK;

const OFF: &str = "/*verilator coverage_off*/";
const ON: &str = "/*verilator coverage_on*/";

/// Verilator counts no line after one of these in the same block.
const STOPS: [&str; 4] = ["$error", "$fatal", "$stop", BLOCK_OFF];

pub fn add_to(text: &str) -> String {
    let mut text = with_coverage_on_after_each_file(text);
    let tokens = Tokens::of(&text);
    let (mut openings, mut closings) = (Vec::new(), Vec::new());
    for at in (2..tokens.spans.len()).filter(|&at| ["assert", "assume"].contains(&tokens.at(at))) {
        let Some(open) = (at + 1..at + 4).find(|&open| tokens.at(open) == "(") else { continue };
        let Some((_, close)) = tokens.inside(open) else { continue };
        let Some(last) = tokens.statement_end(at) else { continue };
        let first = if tokens.is_labelled(at) { at - 2 } else { at };
        let (start, end) = (tokens.spans[first].start, tokens.spans[last].end);
        // Verilator fails on a cover in a branch that it does not count.
        let is_stop = |it: usize| STOPS.contains(&tokens.at(it));
        let mut earlier = tokens.leading_to(first);
        if text[..start].rfind(OFF) > text[..start].rfind(ON)
            || earlier.any(|it| is_stop(it) && tokens.starts_a_statement(it))
        {
            continue;
        }

        let (form, process) = (tokens.joined(at + 1..open), tokens.process_of(at));
        let name = tokens.at(first).replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let label = format!("{ASSERTION_MARK}{}_{name}", openings.len());
        let is_combinational = process.is_some_and(|it| tokens.is_combinational(it));
        let found = match tokens.at(at + 1) {
            "property" => antecedent(&tokens, open, &format!("{label}_tested")),
            // A second evaluation would repeat its side effects. But combinational logic runs any
            // number of times, and Verilator 5.006 runs a constant in it just once.
            "(" if !is_combinational => Some(Antecedent::of("1'b1".into())),
            _ => None,
        };
        let Antecedent { property, mut declaration } =
            found.unwrap_or_else(|| Antecedent::of(tokens.joined(open + 1..close)));
        // No process holds a declaration of a property.
        if let Some(process) = process.filter(|_| !declaration.is_empty()) {
            if !tokens.starts_a_statement(process) {
                continue;
            }
            openings.push((tokens.spans[process].start, std::mem::take(&mut declaration)));
        }
        let mut before = format!("{declaration}{label}: cover {form}({property}); ");
        let mut after = String::new();
        // In a case item of its own, a stop in the action block hides no later line.
        if (close..last).any(is_stop) && (form.is_empty() || process.is_some()) {
            (before, after) = (before + "case (0) default: ", String::from(" endcase "));
        }
        if !tokens.starts_a_statement(first) {
            (before, after) = (format!("begin {before}"), after + " end ");
        }
        openings.push((start, before));
        closings.push((end, after));
    }
    let mut edits = Vec::from_iter(closings.into_iter().rev().chain(openings));
    edits.sort_by_key(|&(at, _)| at);
    edits.into_iter().rev().for_each(|(at, new)| text.insert_str(at, &new));
    text
}

/// A `coverage_off` ends with its source file, but Verilator takes the text for a single one.
fn with_coverage_on_after_each_file(text: &str) -> String {
    let directive = Regex::new(r#"(?m)^`line \d+ "(.*)" (\d)$"#).expect("the pattern is constant");
    let directives = Vec::from_iter(directive.captures_iter(text));
    // A file that goes on after another has been entered only includes that one.
    let (mut goes_on, mut result) = (BTreeSet::new(), text.to_owned());
    for (next, before) in directives.iter().rev().tuple_windows() {
        if &next[2] != "1" {
            goes_on.insert(&next[1]);
            continue;
        }
        goes_on.remove(&next[1]);
        if !goes_on.contains(&before[1]) {
            result.insert_str(next.get_match().start(), &format!("{ON}\n"));
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covered(statement: &str) -> String {
        let text = add_to(&format!("module m; {statement} endmodule")).replace(ASSERTION_MARK, "M");
        let words = Vec::from_iter(text.split_whitespace());
        words[2..words.len() - 1].join(" ")
    }

    #[test]
    fn each_form_of_assertion_gets_its_cover() {
        for (before, cover, assertion) in [
            ("", "M0_assert: cover (1'b1);", "assert (f(a));"),
            ("always @(posedge c) begin ", "M0_assert: cover (1'b1);", "assert (a); end"),
            ("always @(*) begin ", "M0_assert: cover (a);", "assert (a); end"),
            ("(* keep *) ", "M0_assert: cover #0 (a);", "assert #0 (a);"),
            ("", "M0_x: cover property (@(c) 1'b1);", "x: assert property (@(c) if (a) b else d);"),
            ("", "M0_x: cover final (a);", "x: assert final (a) else $error(\")\");"),
            ("", "M0_x: cover property (@(c) a || b);", "x: assert property (@(c) a || b) n++;"),
            (
                "",
                "M0_x: cover property (@(posedge c) disable iff (r) a && b );",
                "x: assert property (@(posedge c) disable iff (r) (a && b |=> c));",
            ),
            (
                "property p(x); int v; (x, v = d) |=> q == v; endproperty ",
                "property M0_x_tested (x); int v; (x, v = d) ; endproperty \
                 M0_x: cover property (@(c) M0_x_tested(a));",
                "x: assume property (@(c) pkg::p(a));",
            ),
        ] {
            assert_eq!(
                covered(&format!("{before}{assertion}")),
                format!("{before}{cover} {assertion}")
            );
        }
        let text = "s = \"assert (a);\"; /* assert (b); */";
        assert_eq!(covered(text), text);
    }

    #[test]
    fn an_assertion_that_is_a_body_shares_a_block_with_its_cover() {
        for (before, assertion, after) in [
            ("if (c)", "assert (a);", "n++;"),
            ("if (c)", "assert (a) else $warning;", "else n++;"),
            ("if (c)", "assert (a) begin n++; end : up else if (d) n--; else m++;", "else n++;"),
            ("if (c)", "assert (a) for (;;) if (d) n++; else n--; else m++;", "while (d) n++;"),
            ("if (c)", "assert (a) else do n++; while (d);", "while (d) n++;"),
            ("if (c)", "assert (a) else begin disable fork; case (s) 0: n++; endcase end", "n++;"),
            ("case (s) A: n++; B:", "assert (a);", "C: n--; endcase"),
        ] {
            assert_eq!(
                covered(&format!("{before} {assertion} {after}")),
                format!("{before} begin M0_assert: cover (1'b1); {assertion} end {after}")
            );
        }
        assert_eq!(
            covered("if (G) x: assert property (a |-> b);"),
            "if (G) begin M0_x: cover property (a ); x: assert property (a |-> b); end"
        );
    }

    #[test]
    fn a_stop_in_the_action_block_of_a_process_gets_a_case_item() {
        assert_eq!(
            covered("always begin assert final (a) else $fatal; end"),
            "always begin M0_assert: cover final (a); case (0) default: \
             assert final (a) else $fatal; endcase end"
        );
        assert_eq!(
            covered("always n++; assert final (a) else $fatal;"),
            "always n++; M0_assert: cover final (a); assert final (a) else $fatal;"
        );
    }

    #[test]
    fn an_assertion_gets_no_cover_where_verilator_counts_nothing() {
        for (before, is_covered) in [
            (OFF.into(), false),
            (format!("{OFF} {ON}"), true),
            (format!("always begin {BLOCK_OFF} if (c) begin"), false),
            (format!("always begin if (c) begin {BLOCK_OFF} end"), true),
            ("always begin $error; if (c)".into(), false),
            ("always begin if (c) $error;".into(), true),
            (format!("\n`line 1 \"a\" 1\n{OFF}\n`line 1 \"b\" 1\n`line 2 \"a\" 2\n"), false),
            (format!("\n`line 1 \"a\" 1\n{OFF}\n`line 1 \"b\" 1\n"), true),
        ] {
            assert_eq!(
                covered(&format!("{before} assert (a);")).contains("M0"),
                is_covered,
                "{before}"
            );
        }
    }
}
